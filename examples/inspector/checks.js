// The Checks card of the Overview tab.

/* exported createChecksCard */

/** @type {Record<string, string>} */
const SUBJECT_LABELS = {
  archives: "Archives",
  crcs: "CRCs",
  fractions: "Fractions",
  "tree-md5": "Tree MD5",
  "fraction-table-md5": "Fraction table MD5",
  "whole-file-md5": "Whole-file MD5",
  signature: "Signature",
};
const STATUS_LABELS = { ok: "ok", failed: "failed", absent: "none", skipped: "not run" };
const MAX_LISTED_ITEMS = 20;

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} createItem
 */
function createTruncatedList(items, createItem) {
  const children = items.slice(0, MAX_LISTED_ITEMS).map(createItem);
  if (items.length > MAX_LISTED_ITEMS) children.push(`and ${formatNumber(items.length - MAX_LISTED_ITEMS)} more`);
  return children;
}

/** @param {Fault} fault */
function createFaultDetails({ message, entries }) {
  const paths = createTruncatedList(entries, (path) => createElement("div", { class: "mono" }, path));
  return createElement("details", {}, createElement("summary", {}, message), paths);
}

/** @param {CheckResult} result */
function createCheckRow({ subject, status, detail, faults }) {
  const row = createElement(
    "li",
    { "data-subject": subject, "data-status": status },
    createElement("b", { class: `badge ${status}` }, STATUS_LABELS[status]),
    createElement("span", { class: "subject" }, SUBJECT_LABELS[subject]),
    createElement("span", { class: "detail muted" }, detail),
  );
  if (faults.length) {
    row.append(createElement("div", { class: "faults muted" }, createTruncatedList(faults, createFaultDetails)));
  }
  return row;
}

/**
 * Fails the archives check for each truncated archive, which the sizes reveal without reading any data.
 * @param {CheckResult} result
 * @param {ArchiveInfo[]} archives
 * @returns {CheckResult}
 */
function addTruncationFaults(result, archives) {
  const detail = result.subject === "archives" && describeArchiveProblems(archives);
  if (!detail) return result;
  const truncatedArchives = archives.filter((archive) => archive.state === "truncated");
  const faults = [...result.faults];
  for (const { path, size, requiredSize, sortedEntries } of truncatedArchives) {
    if (result.faults.some((fault) => fault.message.includes(path))) continue;
    const actualSize = size ?? 0;
    const sizes = `${formatNumber(actualSize)} of ${formatNumber(requiredSize)} bytes`;
    const lostEntries = sortedEntries.filter((entry) => entry.offset + entry.length > actualSize);
    faults.push({
      message: `${path} is truncated: it has ${sizes} of file data; add a complete copy`,
      entries: lostEntries.map((entry) => entry.path),
    });
  }
  return { ...result, status: "failed", detail, faults };
}

/** @param {OpenPack} pack */
function createChecksCard({ info, files, signal }) {
  const list = createElement("ul", { class: "checks", "aria-live": "polite" });
  const progressBar = createElement("progress", { hidden: "", "aria-label": "Checking" });
  const button = createElement("button", { id: "check-all", class: "primary" }, "Check the file data");

  /** @param {boolean} quick */
  async function runChecks(quick) {
    // `disabled` would remove the keyboard focus from the button.
    button.ariaDisabled = "true";
    progressBar.hidden = quick;
    progressBar.removeAttribute("value");
    delete list.dataset.depth;
    try {
      const results = await verifyPack(files, quick, { signal, progressBar });
      list.replaceChildren(...results.map((result) => createCheckRow(addTruncationFaults(result, info.archives))));
      list.dataset.depth = quick ? "quick" : "full";
    } catch (error) {
      if (signal.aborted) return;
      // The previous results may describe files that have changed.
      list.replaceChildren(createElement("li", { class: "muted" }, "No results: the pack could not be read."));
      showErrors([error]);
    }
    button.ariaDisabled = "false";
    progressBar.hidden = true;
  }
  button.onclick = () => {
    if (button.ariaDisabled === "true") return;
    clearMessages();
    runChecks(false);
  };
  runChecks(true);
  return createCard("Checks", list, createElement("p", { class: "actions" }, button, progressBar));
}
