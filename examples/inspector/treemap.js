// The Treemap tab: size by directory, coloured by file type.

/* exported createTreemapView */

const LABEL_FONT = "12px system-ui, sans-serif";
const LABEL_HEIGHT = 22;
// The total of a tile's left and right borders and padding.
const LABEL_INSET = 12;
// An elided name with fewer characters identifies nothing.
const MIN_LABEL_LENGTH = 6;
// A directory's tile shows its children if it has at least this much room for them.
const MIN_EXPANDED_WIDTH = 80;
const MIN_EXPANDED_HEIGHT = 50;

const textContext = /** @type {CanvasRenderingContext2D} */ (createElement("canvas").getContext("2d"));
textContext.font = LABEL_FONT;

/**
 * Returns a gradient with one stripe for each file type, as wide as that type's share of the size.
 * @param {TreeNode} node
 */
function formatTypeGradient(node) {
  /** @type {number[]} */
  const typeSizes = new Array(TYPE_COLOUR_COUNT + 1).fill(0);
  for (const entry of node.entries) typeSizes[Math.min(entry.typeIndex, TYPE_COLOUR_COUNT)] += entry.storedSize;
  const stops = [];
  let cumulativeSize = 0;
  for (const [typeIndex, typeSize] of typeSizes.entries()) {
    cumulativeSize += typeSize;
    if (typeSize) stops.push(`${getTypeColour(typeIndex)} 0 ${formatPercent(cumulativeSize, node.size)}`);
  }
  return `linear-gradient(to right, ${stops.join(",")})`;
}

/** @param {TreeNode} node */
function describeNode({ kind, path, name, size, entries }) {
  if (kind === "file") return `${path}, ${formatSize(size)}`;
  if (kind === "remainder") return `${name} in ${path || "the root directory"}, ${formatSize(size)}`;
  return `${path}, ${formatSize(size)}, ${formatCount(entries.length, "file")}`;
}

/**
 * @param {string} text
 * @param {number} width
 */
function fitsWidth(text, width) {
  return textContext.measureText(text).width <= width;
}

/**
 * Removes characters from the middle of `name` until it fits `width`. Returns "" if too few would remain.
 * @param {string} name
 * @param {number} width
 */
function elideName(name, width) {
  if (fitsWidth(name, width)) return name;
  const characters = [...name];
  // No character is narrower than 3 pixels, which bounds the loop for a very long name.
  for (let length = Math.min(characters.length - 1, Math.floor(width / 3)); length >= MIN_LABEL_LENGTH; length--) {
    const prefixLength = Math.floor(length / 2);
    const text = characters.toSpliced(prefixLength, characters.length - length, "…").join("");
    if (fitsWidth(text, width)) return text;
  }
  return "";
}

/**
 * A size is shown whole or not at all, so that it never loses its unit.
 * @param {Tile} tile
 * @param {boolean} isExpanded
 */
function formatTileLabel({ node, bounds }, isExpanded) {
  if (bounds.height < LABEL_HEIGHT) return "";
  const width = bounds.width - LABEL_INSET;
  // The colour shows the type, so a file's extension is the first part to go.
  const hasRoom = node.kind !== "file" || fitsWidth(node.name, width);
  const name = elideName(hasRoom ? node.name : node.name.replace(/(?<=.)\.[^.]*$/, ""), width);
  const size = formatSize(node.size);
  if (name && !isExpanded && bounds.height >= 2 * LABEL_HEIGHT && fitsWidth(size, width)) return `${name}\n${size}`;
  return name && fitsWidth(`${name}  ${size}`, width) ? `${name}  ${size}` : name;
}

/**
 * Returns the tile's button, followed by those of its visible descendants. They are siblings in the DOM,
 * because buttons cannot be nested.
 * @param {Tile} tile
 * @param {number} depth Only depth 0 is in the tab order; the keyboard reaches the rest by opening directories.
 * @param {(node: TreeNode) => void} onActivate
 * @returns {HTMLElement[]}
 */
function createTileButtons(tile, depth, onActivate) {
  const { node, bounds } = tile;
  const innerBounds = {
    left: bounds.left + 3,
    top: bounds.top + LABEL_HEIGHT,
    width: bounds.width - 6,
    height: bounds.height - LABEL_HEIGHT - 3,
  };
  const isExpanded =
    node.kind === "directory" && innerBounds.width > MIN_EXPANDED_WIDTH && innerBounds.height > MIN_EXPANDED_HEIGHT;
  const properties = {
    class: isExpanded ? "expanded" : node.kind,
    title: describeNode(node),
    "aria-label": describeNode(node),
    tabindex: depth ? -1 : 0,
    onclick: () => onActivate(node),
  };
  const button = createElement("button", properties, createElement("span", {}, formatTileLabel(tile, isExpanded)));
  for (const [property, pixels] of Object.entries(bounds)) button.style.setProperty(property, `${pixels}px`);
  if (!isExpanded) {
    button.style.setProperty("--fill", formatTypeGradient(node));
    return [button];
  }
  const children = layOutTiles(node, innerBounds);
  return [button, ...children.flatMap((child) => createTileButtons(child, depth + 1, onActivate))];
}

/** @param {TreeNode} directory */
function formatDirectorySummary({ size, entries }) {
  const sharedSize = entries.reduce((sum, entry) => sum + entry.size, 0) - size;
  const summary = `${formatSize(size)} in ${formatCount(entries.length, "file")}`;
  return sharedSize ? `${summary}, without ${formatSize(sharedSize)} of shared duplicates` : summary;
}

/** @param {OpenPack} pack */
function createTreemapView(pack) {
  const { info, state } = pack;
  const size = info.entries.reduce((sum, entry) => sum + entry.storedSize, 0);
  if (!size) return { element: createElement("p", { class: "card muted" }, "This pack has no file data.") };
  /** @type {TreeNode} */
  const root = { kind: "directory", path: "", name: "all", entries: info.entries, size };
  const breadcrumbs = createElement("nav", { class: "breadcrumbs", "aria-label": "Directory" });
  const treemap = createElement("div", { class: "treemap", style: { font: LABEL_FONT } });
  let currentDirectory = findDirectory(root, state.treemapPath);

  /** @param {TreeNode} node */
  function activateNode(node) {
    if (node.kind === "directory") openDirectory(node);
    else if (node.kind === "remainder") pack.showView("Files").showSubset(describeNode(node), node.entries);
    else pack.showView("Files").selectEntry(node.entries[0]);
  }

  function renderBreadcrumbs() {
    const ancestors = [currentDirectory];
    while (ancestors[0].parent) ancestors.unshift(ancestors[0].parent);
    breadcrumbs.replaceChildren(
      ...ancestors.map((ancestor) =>
        createElement("button", { onclick: () => openDirectory(ancestor) }, ancestor.name),
      ),
      createElement("span", { class: "muted" }, formatDirectorySummary(currentDirectory)),
    );
  }

  /** @param {boolean} takesFocus */
  function renderTiles(takesFocus) {
    if (!treemap.clientWidth) return;
    const bounds = { left: 0, top: 0, width: treemap.clientWidth, height: treemap.clientHeight };
    const tiles = layOutTiles(currentDirectory, bounds);
    treemap.replaceChildren(...tiles.flatMap((tile) => createTileButtons(tile, 0, activateNode)));
    if (takesFocus) treemap.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {TreeNode} directory */
  function openDirectory(directory) {
    currentDirectory = directory;
    state.treemapPath = directory.path;
    renderBreadcrumbs();
    renderTiles(true);
  }

  treemap.onkeydown = (event) => {
    if (event.key === "Escape" || event.key === "Backspace") openDirectory(currentDirectory.parent ?? root);
  };
  renderBreadcrumbs();
  new ResizeObserver(() => renderTiles(treemap.contains(document.activeElement))).observe(treemap);
  return { element: createElement("div", { class: "stack" }, breadcrumbs, treemap, createLegend(info.types)) };
}
