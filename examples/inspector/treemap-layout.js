// The treemap's tree of directories, and the rectangle of each tile.

/* exported layOutTiles, findDirectory */

const MAX_TILE_COUNT = 80;
// In square pixels. Smaller siblings are merged into one remainder tile.
const MIN_TILE_AREA = 90;

/**
 * @typedef {object} TreeNode
 * @property {"file" | "directory" | "remainder"} kind
 * @property {string} path
 * @property {string} name
 * @property {PackEntry[]} entries
 * @property {number} size The total `storedSize` of `entries`.
 * @property {TreeNode} [parent]
 * @property {TreeNode[]} [children] Cached by `getChildren`.
 */
/** @typedef {{left: number, top: number, width: number, height: number}} Rectangle */
/** @typedef {{node: TreeNode, bounds: Rectangle}} Tile */

/**
 * Groups the entries by their next path component, largest first. A level is grouped only when it is rendered.
 * @param {TreeNode} directory
 */
function getChildren(directory) {
  if (directory.children) return directory.children;
  /** @type {Map<string, TreeNode>} */
  const childrenByPath = new Map();
  for (const entry of directory.entries) {
    const slashIndex = entry.path.indexOf("/", directory.path.length);
    const path = slashIndex < 0 ? entry.path : entry.path.slice(0, slashIndex + 1);
    let child = childrenByPath.get(path);
    if (!child) {
      const kind = slashIndex < 0 ? "file" : "directory";
      child = { kind, path, name: path.slice(directory.path.length), parent: directory, entries: [], size: 0 };
      childrenByPath.set(path, child);
    }
    child.entries.push(entry);
    child.size += entry.storedSize;
  }
  directory.children = [...childrenByPath.values()].sort((a, b) => b.size - a.size);
  return directory.children;
}

/**
 * Recursively bisects `nodes` by size and `bounds` along its longer side, which keeps the tiles nearly square.
 * @param {TreeNode[]} nodes
 * @param {Rectangle} bounds
 * @returns {Tile[]}
 */
function partitionBounds(nodes, bounds) {
  if (nodes.length < 2) return nodes.map((node) => ({ node, bounds }));
  const totalSize = nodes.reduce((sum, node) => sum + node.size, 0);
  let splitIndex = 1;
  let firstSize = nodes[0].size;
  while (splitIndex < nodes.length - 1 && firstSize + nodes[splitIndex].size / 2 < totalSize / 2) {
    firstSize += nodes[splitIndex].size;
    splitIndex += 1;
  }
  const dimension = bounds.width > bounds.height ? "width" : "height";
  const origin = dimension === "width" ? "left" : "top";
  const firstLength = (bounds[dimension] * firstSize) / totalSize;
  const firstBounds = { ...bounds, [dimension]: firstLength };
  const secondBounds = {
    ...bounds,
    [origin]: bounds[origin] + firstLength,
    [dimension]: bounds[dimension] - firstLength,
  };
  return [
    ...partitionBounds(nodes.slice(0, splitIndex), firstBounds),
    ...partitionBounds(nodes.slice(splitIndex), secondBounds),
  ];
}

/**
 * @param {TreeNode} directory
 * @param {Rectangle} bounds
 */
function layOutTiles(directory, bounds) {
  const children = getChildren(directory);
  const nodes = children
    .slice(0, MAX_TILE_COUNT)
    .filter((child) => (child.size / directory.size) * bounds.width * bounds.height > MIN_TILE_AREA);
  const remainder = children.slice(nodes.length);
  const size = remainder.reduce((sum, child) => sum + child.size, 0);
  if (size && remainder.length === 1) {
    nodes.push(remainder[0]);
  } else if (size) {
    const entries = remainder.flatMap((child) => child.entries);
    const name = `${formatNumber(entries.length)} more`;
    nodes.push({ kind: "remainder", path: directory.path, name, entries, size });
  }
  return partitionBounds(nodes, bounds);
}

/**
 * Returns the deepest directory on `path` that exists below `directory`.
 * @param {TreeNode} directory
 * @param {string} path
 * @returns {TreeNode}
 */
function findDirectory(directory, path) {
  const child = getChildren(directory).find((node) => node.kind === "directory" && path.startsWith(node.path));
  return child ? findDirectory(child, path) : directory;
}
