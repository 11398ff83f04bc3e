// The Archives tab: a map of each archive, with its entries in offset order and its unused ranges.

/* exported createArchivesView */

/**
 * Returns the number of bytes that the width of the archive's map represents.
 * @param {ArchiveInfo} archive
 */
function getExtent(archive) {
  return Math.max(archive.requiredSize, archive.size ?? 0);
}

/** @param {ArchiveInfo} archive */
function createArchiveHeading({ path, entries, used, size, requiredSize, state }) {
  const actualSize = size ?? 0;
  const usage = {
    complete: `${formatSize(used)} used, ${formatSize(actualSize - used)} unused`,
    missing: `${formatSize(used)} used`,
    truncated: `${formatSize(requiredSize - actualSize)} of ${formatSize(requiredSize)} missing`,
  }[state];
  const heading = createElement("div", { class: "toolbar" }, createElement("b", { class: "mono" }, path));
  if (state !== "complete") {
    heading.append(createElement("b", { class: `badge ${state === "truncated" ? "failed" : "skipped"}` }, state));
  }
  heading.append(createElement("span", { class: "muted" }, `${formatCount(entries, "file")}, ${usage}`));
  return heading;
}

/** @param {OpenPack} pack */
function createArchivesView(pack) {
  const { archives, types } = pack.info;
  if (!archives.length) {
    return { element: createElement("p", { class: "card muted" }, "This pack has no data in archives.") };
  }
  const maxExtent = archives.reduce((max, archive) => Math.max(max, getExtent(archive)), 1);
  const hint = "Click or tap a map to show the file at that offset.";
  const statusLine = createElement("p", { class: "muted status", role: "status" }, hint);

  // Only the visible maps are painted.
  /** @type {Map<Element, () => void>} */
  const paintFunctions = new Map();
  const observer = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) paintFunctions.get(target)?.();
    }
  });

  const rows = archives.map((archive) => {
    const { canvas, paintMap } = createArchiveMap(pack, archive, statusLine);
    paintFunctions.set(canvas, paintMap);
    const map = createElement("div", { class: `map ${archive.state}` }, canvas);
    map.style.width = formatPercent(getExtent(archive), maxExtent);
    map.style.setProperty("--present", formatPercent(archive.size ?? 0, getExtent(archive)));
    return createElement("li", {}, createArchiveHeading(archive), map);
  });
  const list = createElement("ul", { class: "card archives" }, rows);
  // `observe` reports a target's current state, which repaints the visible maps at their new width.
  new ResizeObserver(() => {
    observer.disconnect();
    for (const canvas of paintFunctions.keys()) observer.observe(canvas);
  }).observe(list);

  const legend = createLegend(types);
  legend.append(createLegendItem("var(--unused)", "unused"));
  if (archives.some((archive) => archive.state === "truncated")) {
    legend.append(createLegendItem("var(--truncated)", "truncated"));
  }
  return { element: createElement("div", { class: "stack" }, statusLine, list, legend) };
}

/**
 * @param {OpenPack} pack
 * @param {ArchiveInfo} archive
 * @param {HTMLElement} statusLine
 */
function createArchiveMap(pack, archive, statusLine) {
  const entries = archive.sortedEntries;
  const extent = getExtent(archive);
  const label = `Map of ${archive.path}. The arrow keys select a file, and Enter shows it.`;
  const canvas = createElement("canvas", { tabindex: 0, role: "img", "aria-label": label, width: 1, height: 1 });
  let selectedIndex = -1;

  function paintMap() {
    const context = canvas.getContext("2d");
    if (!context) return;
    const style = getComputedStyle(canvas);
    const colours = Array.from({ length: TYPE_COLOUR_COUNT + 1 }, (_, typeIndex) =>
      style.getPropertyValue(getTypeColourProperty(typeIndex)),
    );
    canvas.width = canvas.clientWidth * devicePixelRatio;
    const scale = canvas.width / extent;
    let paintedEnd = 0;
    for (const entry of entries) {
      const start = Math.round(entry.offset * scale);
      const end = Math.round((entry.offset + entry.length) * scale);
      if (end <= paintedEnd) continue;
      context.fillStyle = colours[Math.min(entry.typeIndex, TYPE_COLOUR_COUNT)];
      context.fillRect(start, 0, end - start, 1);
      // A darker edge separates adjacent entries of the same type.
      context.fillStyle = "#0004";
      if (end - start > 4) context.fillRect(end - 1, 0, 1, 1);
      paintedEnd = end;
    }
    const selected = entries[selectedIndex];
    if (selected) {
      context.fillStyle = style.color;
      context.fillRect(Math.floor(selected.offset * scale), 0, Math.max(2, selected.length * scale), 1);
    }
  }

  /** @param {number} index -1 for an unused range. */
  function selectIndex(index) {
    selectedIndex = index;
    const entry = entries[index];
    if (entry) {
      const range = `${formatSize(entry.length)} at ${formatNumber(entry.offset)}`;
      statusLine.replaceChildren(createPathLabel(entry.path), createElement("span", {}, range));
    } else {
      statusLine.textContent = "unused space";
    }
    paintMap();
  }

  function clearSelection() {
    selectedIndex = -1;
    paintMap();
  }

  function showSelectedEntry() {
    if (entries[selectedIndex]) pack.showView("Files").selectEntry(entries[selectedIndex]);
  }

  /** @param {MouseEvent} event */
  function selectAtPointer(event) {
    const offset = (event.offsetX / canvas.clientWidth) * extent;
    // A range narrower than a pixel, such as alignment padding, is not drawn and so cannot be the target.
    const minEnd = offset - extent / canvas.clientWidth;
    const index = entries.findLastIndex((entry) => entry.offset <= offset && entry.offset + entry.length > minEnd);
    selectIndex(index);
  }

  canvas.onpointermove = selectAtPointer;
  canvas.onpointerleave = clearSelection;
  canvas.onblur = clearSelection;
  // A tap has no preceding pointermove, so the click finds its own entry.
  canvas.onclick = (event) => {
    selectAtPointer(event);
    showSelectedEntry();
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) selectIndex(Math.max(0, Math.min(selectedIndex + step, entries.length - 1)));
    if (event.key === "Enter") showSelectedEntry();
  };
  return { canvas, paintMap };
}
