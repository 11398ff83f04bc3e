// Formatting of numbers, sizes and paths.

/* exported formatCount, formatPercent, formatArchiveIndex, formatSize, formatNames, splitPath */

const EMBEDDED_ARCHIVE_INDEX = 0x7fff;
const MAX_LISTED_NAMES = 3;

/** @param {number} value */
function formatNumber(value) {
  return value.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {number} total
 */
function formatPercent(value, total) {
  return `${((100 * value) / (total || 1)).toFixed(1)}%`;
}

/** @param {number} index */
function formatArchiveIndex(index) {
  return index === EMBEDDED_ARCHIVE_INDEX ? "dir" : String(index).padStart(3, "0");
}

/** @param {number} byteCount */
function formatSize(byteCount) {
  if (byteCount < 1024) return `${byteCount} B`;
  const exponent = Math.min(4, Math.floor(Math.log2(byteCount) / 10));
  return `${(byteCount / 1024 ** exponent).toFixed(1)} ${"KMGT"[exponent - 1]}iB`;
}

/** @param {string[]} names */
function formatNames(names) {
  const items = names.slice(0, MAX_LISTED_NAMES);
  if (names.length > items.length) items.push(`${formatNumber(names.length - items.length)} more`);
  return new Intl.ListFormat("en-GB").format(items);
}

/**
 * @param {string} path
 * @returns {{directory: string, name: string}} `directory` is empty or ends with a slash.
 */
function splitPath(path) {
  const nameIndex = path.lastIndexOf("/") + 1;
  return { directory: path.slice(0, nameIndex), name: path.slice(nameIndex) };
}
