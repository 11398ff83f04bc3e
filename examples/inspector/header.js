// The header: the pack's name and summary, and the list of packs.

/* exported renderHeader */

const packSelect = getElement("packs", HTMLSelectElement);

/**
 * @param {OpenPack} openPack
 * @param {ChosenPack[]} packs
 */
function renderHeader({ info, source }, packs) {
  const archiveCount = info.archives.filter((archive) => archive.index !== EMBEDDED_ARCHIVE_INDEX).length;
  const facts = [
    `version ${info.header.version}`,
    formatCount(info.entries.length, "file"),
    formatSize(info.content_size),
    info.signature ? "signed" : "not signed",
    archiveCount ? formatCount(archiveCount, "archive") : "one file",
  ];
  const summary = getElement("summary", HTMLElement);
  // Non-breaking spaces keep each number with its unit.
  summary.textContent = facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join("\u00a0· ");
  const problems = describeArchiveProblems(info.archives);
  if (problems) {
    const status = info.archives.some((archive) => archive.state === "truncated") ? "failed" : "skipped";
    summary.append(" ", createElement("b", { class: `badge ${status}` }, problems));
  }

  const addButton = getElement("add-archives", HTMLElement);
  addButton.hidden = !archiveCount;
  addButton.classList.toggle("primary", Boolean(problems));

  const heading = getElement("name", HTMLElement);
  heading.textContent = info.path;
  heading.hidden = packs.length > 1;
  packSelect.hidden = !heading.hidden;
  packSelect.replaceChildren(...packs.map((pack) => new Option(pack.label, undefined, false, pack === source)));
}
