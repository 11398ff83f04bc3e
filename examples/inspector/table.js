// A sortable, virtualised table: only the visible rows are in the DOM, so rendering does not depend on the row count.
// table.css sets the row height and the columns for each screen width.

/* exported Table */

// Browsers limit an element's height, so a longer table scrolls by less than a row's height per row.
const MAX_SCROLL_HEIGHT = 8e6;
// Rows rendered beyond each edge, because touch scrolling runs ahead of scroll events.
const OVERSCAN_ROW_COUNT = 8;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: Row) => Child} createContent
 * @property {(row: Row) => string | number} getSortKey
 * @property {boolean} [startsDescending]
 */
/** @typedef {{columnIndex: number, isDescending: boolean}} SortOrder */

/** @template Row */
class Table {
  /** @type {Row[]} */
  filteredRows = [];
  /** @type {(row: Row) => boolean} */
  filter = () => true;
  /** @type {SortOrder | undefined} */
  sortOrder;
  /** @type {Row | undefined} The row that the user selected. While the filter hides it, the first row is selected. */
  preferredRow;
  selectedIndex = -1;
  // 0 until the table is laid out.
  rowHeight = 0;

  /**
   * @param {string} label
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {() => void} onChange Called after the selection or the sort order changes.
   */
  constructor(label, columns, rows, onChange = () => {}) {
    this.id = label.toLowerCase();
    this.columns = columns;
    this.rows = rows;
    this.onChange = onChange;
    this.headers = columns.map((column, index) => {
      const button = createElement("button", { onclick: () => this.toggleSortOrder(index) }, column.title);
      return createElement("div", { role: "columnheader", class: column.className }, button);
    });
    this.viewport = createElement("div", { class: "viewport", role: "rowgroup" });
    this.spacer = createElement("div", { class: "spacer", role: "presentation" }, this.viewport);
    this.scroller = createElement("div", { class: "scroller", role: "presentation", tabindex: -1 }, this.spacer);
    this.scroller.onscroll = () => this.renderRows();
    const headerRow = createElement("div", { class: "row head", role: "row" }, this.headers);
    const attributes = { class: `table ${this.id}`, role: "grid", tabindex: 0, "aria-label": label };
    this.element = createElement("div", attributes, headerRow, this.scroller);
    this.element.onkeydown = (event) => this.handleKeyDown(event);
    new ResizeObserver(() => this.handleResize()).observe(this.scroller);
  }

  /** @returns {Row | undefined} */
  get selectedRow() {
    return this.filteredRows[this.selectedIndex];
  }

  /** The pixels of content that one pixel of scrolling moves. */
  get scrollScale() {
    const { scrollHeight, clientHeight } = this.scroller;
    if (scrollHeight < MAX_SCROLL_HEIGHT) return 1;
    return (this.filteredRows.length * this.rowHeight - clientHeight) / (scrollHeight - clientHeight);
  }

  /** @param {number} columnIndex */
  toggleSortOrder(columnIndex) {
    const isDescending =
      this.sortOrder?.columnIndex === columnIndex
        ? !this.sortOrder.isDescending
        : Boolean(this.columns[columnIndex].startsDescending);
    this.sortRows({ columnIndex, isDescending });
    this.applyFilter();
    this.scroller.scrollTop = 0;
    this.renderRows();
  }

  /** @param {SortOrder} sortOrder Takes effect at the next `applyFilter`. */
  sortRows(sortOrder) {
    const { columnIndex, isDescending } = sortOrder;
    this.sortOrder = sortOrder;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[columnIndex].setAttribute("aria-sort", isDescending ? "descending" : "ascending");

    const sign = isDescending ? -1 : 1;
    const keyedRows = this.rows.map((row) => ({ key: this.columns[columnIndex].getSortKey(row), row }));
    keyedRows.sort((a, b) => {
      if (a.key === b.key) return 0;
      return a.key < b.key ? -sign : sign;
    });
    this.rows = keyedRows.map(({ row }) => row);
  }

  applyFilter(filter = this.filter) {
    this.filter = filter;
    this.filteredRows = this.rows.filter(filter);
    this.element.setAttribute("aria-rowcount", String(this.filteredRows.length + 1));
    this.scroller.scrollTop = 0;
    this.setSelectedIndex(this.preferredRow ? this.filteredRows.indexOf(this.preferredRow) : 0);
  }

  /** @param {number} index Clamped to `filteredRows`. */
  selectRow(index) {
    this.preferredRow = this.filteredRows[this.clampIndex(index)] ?? this.preferredRow;
    this.setSelectedIndex(index);
    this.element.focus({ preventScroll: true });
  }

  /**
   * Returns -1 if there are no rows.
   * @param {number} index
   */
  clampIndex(index) {
    return Math.min(Math.max(0, index), this.filteredRows.length - 1);
  }

  /** @param {number} index */
  setSelectedIndex(index) {
    this.selectedIndex = this.clampIndex(index);
    if (this.selectedRow) this.element.setAttribute("aria-activedescendant", `${this.id}-${this.selectedIndex}`);
    else this.element.removeAttribute("aria-activedescendant");
    // The callback can resize the table, so it runs before the scroll position is computed.
    this.onChange();
    this.revealSelection();
  }

  revealSelection() {
    if (!this.scroller.clientHeight) return;
    this.rowHeight = this.getStyledRowHeight();
    this.spacer.style.height = `${Math.min(this.filteredRows.length * this.rowHeight, MAX_SCROLL_HEIGHT)}px`;
    const rowTop = this.selectedIndex * this.rowHeight;
    const minScrollTop = Math.ceil((rowTop + this.rowHeight - this.scroller.clientHeight) / this.scrollScale);
    const maxScrollTop = Math.floor(rowTop / this.scrollScale);
    this.scroller.scrollTop = Math.min(maxScrollTop, Math.max(minScrollTop, this.scroller.scrollTop));
    this.renderRows();
  }

  getStyledRowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row-height"));
  }

  handleResize() {
    if (this.getStyledRowHeight() === this.rowHeight) this.renderRows();
    else this.revealSelection();
  }

  renderRows() {
    const { scrollTop, clientHeight } = this.scroller;
    if (!clientHeight || !this.rowHeight) return;
    const contentTop = scrollTop * this.scrollScale;
    const firstIndex = Math.max(0, Math.floor(contentTop / this.rowHeight) - OVERSCAN_ROW_COUNT);
    const endIndex = Math.ceil((contentTop + clientHeight) / this.rowHeight) + OVERSCAN_ROW_COUNT;
    const rows = this.filteredRows.slice(firstIndex, endIndex);
    this.viewport.style.top = `${Math.round(scrollTop - contentTop + firstIndex * this.rowHeight)}px`;
    this.viewport.replaceChildren(...rows.map((row, offset) => this.createRow(row, firstIndex + offset)));
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  createRow(row, index) {
    const properties = {
      class: "row",
      role: "row",
      id: `${this.id}-${index}`,
      "aria-rowindex": index + 2,
      "aria-selected": index === this.selectedIndex,
      onclick: () => this.selectRow(index),
    };
    const cells = this.columns.map((column) =>
      createElement("div", { role: "gridcell", class: column.className }, column.createContent(row)),
    );
    return createElement("div", properties, cells);
  }

  /** @param {KeyboardEvent} event */
  handleKeyDown(event) {
    const pageSize = Math.max(1, Math.floor(this.scroller.clientHeight / this.rowHeight));
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageSize,
      PageUp: -pageSize,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (step) {
      event.preventDefault();
      this.selectRow(this.selectedIndex + step);
    }
  }
}
