// Adds the fields that the views need to the reader's description of a pack.

/* exported indexPack, describeArchiveProblems */

/** @param {PackInfo} info */
function indexPack(info) {
  for (const [index, entry] of info.entries.entries()) {
    entry.index = index;
    entry.lowercasePath = entry.path.toLowerCase();
    entry.storedSize = entry.size;
  }
  indexArchives(info);
  indexTypes(info);
}

/** @param {PackInfo} info */
function indexArchives({ entries, fractions, archives }) {
  const entriesByArchive = Map.groupBy(
    entries.filter((entry) => entry.length),
    (entry) => entry.archive,
  );
  // The reader does not check a fraction of an unknown hash type, so its range proves nothing.
  const fractionsByArchive = Map.groupBy(
    fractions.filter((fraction) => fraction.length && fraction.hash !== "unknown"),
    (fraction) => fraction.archive,
  );
  for (const archive of archives) {
    archive.sortedEntries = (entriesByArchive.get(archive.index) ?? []).sort((a, b) => a.offset - b.offset);
    let end = 0;
    for (const entry of archive.sortedEntries) {
      entry.storedSize -= Math.max(0, Math.min(end - entry.offset, entry.length));
      end = Math.max(end, entry.offset + entry.length);
    }
    for (const fraction of fractionsByArchive.get(archive.index) ?? []) {
      end = Math.max(end, fraction.offset + fraction.length);
    }
    archive.requiredSize = end;
    if (archive.size === null) archive.state = "missing";
    else archive.state = archive.size < end ? "truncated" : "complete";
  }
}

/**
 * Subtracts shared bytes from the size of each type, then assigns `typeIndex` by descending size.
 * @param {PackInfo} info
 */
function indexTypes({ entries, types }) {
  const typesByExtension = new Map(types.map((type) => [type.extension.toLowerCase(), type]));
  const entryTypes = entries.map((entry) => {
    const dotIndex = entry.lowercasePath.lastIndexOf(".");
    const extension = dotIndex < 0 ? "" : entry.lowercasePath.slice(dotIndex + 1);
    const type = typesByExtension.get(extension) ?? typesByExtension.get("");
    if (type) type.size -= entry.size - entry.storedSize;
    return type;
  });
  types.sort((a, b) => b.size - a.size);
  /** @type {Map<TypeInfo | undefined, number>} */
  const typeIndexes = new Map(types.map((type, typeIndex) => [type, typeIndex]));
  for (const entry of entries) entry.typeIndex = typeIndexes.get(entryTypes[entry.index]) ?? TYPE_COLOUR_COUNT;
}

/**
 * Returns text such as "1 truncated, 2 missing", or "" if every archive is complete.
 * @param {ArchiveInfo[]} archives
 */
function describeArchiveProblems(archives) {
  const problems = [];
  for (const state of ["truncated", "missing"]) {
    const count = archives.filter((archive) => archive.state === state).length;
    if (count) problems.push(`${formatNumber(count)} ${state}`);
  }
  return problems.join(", ");
}
