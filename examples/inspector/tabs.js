// The tabs, and the views of the open pack.

/* exported OpenPack, createViewState, installTabs */

const VIEW_FACTORIES = {
  Overview: createOverviewView,
  Files: createFilesView,
  Treemap: createTreemapView,
  Archives: createArchivesView,
  Fractions: createFractionsView,
};
/** @typedef {keyof typeof VIEW_FACTORIES} ViewName */
/**
 * @typedef {object} ViewState What the views restore after a file of the pack is added or replaced.
 * @property {ViewName} tab
 * @property {string} query
 * @property {SortOrder} sortOrder
 * @property {string} treemapPath
 * @property {string} [selectedPath]
 * @property {{label: string, paths: Set<string>}} [subset] Limits the Files tab to these paths.
 */

const tabList = getElement("tabs", HTMLElement);
const tabPanel = getElement("panel", HTMLElement);

/**
 * @param {ViewState} [previous] The state of another pack, whose tab, query and sort order carry over.
 * @returns {ViewState}
 */
function createViewState(previous) {
  return {
    tab: previous?.tab ?? "Overview",
    query: previous?.query ?? "",
    sortOrder: previous?.sortOrder ?? { columnIndex: 0, isDescending: false },
    treemapPath: "",
  };
}

class OpenPack {
  /** @type {Map<ViewName, {element: HTMLElement}>} */
  views = new Map();
  controller = new AbortController();
  signal = this.controller.signal;

  /**
   * @param {ChosenPack} source
   * @param {File[]} files The files that `info` describes.
   * @param {PackInfo} info
   * @param {ViewState} state
   */
  constructor(source, files, info, state) {
    this.source = source;
    this.files = files;
    this.info = info;
    this.state = state;
  }

  /**
   * Other views are hidden, not removed, so that they keep their scroll positions.
   * @template {ViewName} Name
   * @param {Name} name
   * @returns {ReturnType<(typeof VIEW_FACTORIES)[Name]>}
   */
  showView(name) {
    this.state.tab = name;
    for (const tab of tabList.querySelectorAll("button")) {
      tab.setAttribute("aria-selected", String(tab.textContent === name));
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    let view = this.views.get(name);
    if (!view) {
      view = VIEW_FACTORIES[name](this);
      this.views.set(name, view);
      tabPanel.append(view.element);
    }
    for (const [viewName, { element }] of this.views) element.hidden = viewName !== name;
    tabPanel.setAttribute("aria-label", name);
    return /** @type {ReturnType<(typeof VIEW_FACTORIES)[Name]>} */ (view);
  }

  /** Removes the views, and cancels a running check. */
  close() {
    this.controller.abort();
    tabPanel.replaceChildren();
  }
}

/** @param {(name: ViewName) => void} onSelect */
function installTabs(onSelect) {
  const tabs = /** @type {ViewName[]} */ (Object.keys(VIEW_FACTORIES)).map((name) =>
    createElement("button", { role: "tab", onclick: () => onSelect(name) }, name),
  );
  tabList.append(...tabs);
  tabList.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const index = tabs.findIndex((tab) => tab === event.target);
    const nextTab = tabs[(index + step + tabs.length) % tabs.length];
    nextTab.focus();
    nextTab.click();
  };
}
