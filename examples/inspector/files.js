// The Files tab.

/* exported createFilesView */

/** @type {Column<PackEntry>[]} */
const ENTRY_COLUMNS = [
  {
    title: "Path",
    className: "path",
    createContent: (entry) => createPathLabel(entry.path),
    getSortKey: (entry) => entry.path,
  },
  {
    title: "Size",
    className: "size right",
    createContent: (entry) => formatSize(entry.size),
    getSortKey: (entry) => entry.size,
    startsDescending: true,
  },
  { title: "CRC", className: "crc right mono", createContent: (entry) => entry.crc, getSortKey: (entry) => entry.crc },
  {
    title: "Preload",
    className: "preload right",
    createContent: (entry) => formatNumber(entry.preload_size),
    getSortKey: (entry) => entry.preload_size,
    startsDescending: true,
  },
  {
    title: "Archive",
    className: "archive right",
    createContent: (entry) => (entry.length ? formatArchiveIndex(entry.archive) : "–"),
    getSortKey: (entry) => entry.archive * 2 ** 32 + entry.offset,
  },
  {
    title: "Offset",
    className: "offset right",
    createContent: (entry) => (entry.length ? formatNumber(entry.offset) : "–"),
    getSortKey: (entry) => entry.offset,
  },
];

/** @param {OpenPack} pack */
function createFilesView({ info, files, state }) {
  const details = createElement("div", { class: "card details" });
  const table = new Table("Files", ENTRY_COLUMNS, info.entries, handleTableChange);
  const total = createElement("span", { id: "total", class: "muted", role: "status" });
  const subsetButton = createElement("button", { id: "subset", title: "Show all files" });
  const searchInput = createElement("input", {
    id: "search",
    type: "search",
    placeholder: "Search paths",
    title: "Press / to search",
    "aria-label": "Search paths",
    autocapitalize: "off",
    spellcheck: false,
  });

  function handleTableChange() {
    state.selectedPath = table.preferredRow?.path;
    state.sortOrder = table.sortOrder ?? state.sortOrder;
    if (table.selectedRow) details.replaceChildren(...createEntryDetails(files, table.selectedRow));
    else details.replaceChildren(createElement("span", { class: "muted" }, "No file matches."));
  }

  /**
   * @param {string} query
   * @param {ViewState["subset"]} subset
   */
  function applySearch(query, subset) {
    state.query = query;
    state.subset = subset;
    if (searchInput.value !== query) searchInput.value = query;
    subsetButton.hidden = !subset;
    subsetButton.textContent = subset?.label ?? "";
    const terms = query.toLowerCase().replaceAll("\\", "/").split(/\s+/).filter(Boolean);
    table.applyFilter(
      (entry) => (!subset || subset.paths.has(entry.path)) && terms.every((term) => entry.lowercasePath.includes(term)),
    );
    const totalSize = table.filteredRows.reduce((sum, entry) => sum + entry.size, 0);
    total.textContent = `${formatCount(table.filteredRows.length, "file")}, ${formatSize(totalSize)}`;
  }

  searchInput.oninput = () => applySearch(searchInput.value, state.subset);
  searchInput.onkeydown = (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    table.selectRow(table.selectedIndex);
  };
  subsetButton.onclick = () => {
    applySearch(state.query, undefined);
    table.element.focus({ preventScroll: true });
  };
  table.element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target === table.element && table.selectedRow) {
      saveEntry(files, table.selectedRow);
    }
  });
  table.preferredRow = info.entries.find((entry) => entry.path === state.selectedPath);
  table.sortRows(state.sortOrder);
  applySearch(state.query, state.subset);

  const toolbar = createElement("div", { class: "toolbar" }, searchInput, total, subsetButton);
  return {
    element: createElement("div", { class: "stack" }, toolbar, table.element, details),
    /** @param {PackEntry} entry */
    selectEntry(entry) {
      applySearch("", undefined);
      table.selectRow(table.filteredRows.indexOf(entry));
    },
    /**
     * @param {string} label
     * @param {PackEntry[]} entries
     */
    showSubset(label, entries) {
      applySearch("", { label, paths: new Set(entries.map((entry) => entry.path)) });
      table.selectRow(0);
    },
    focusSearch() {
      searchInput.focus();
    },
  };
}
