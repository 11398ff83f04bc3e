// Assigns the files that the user chooses to packs. The reader decides which files are packs.

/* exported PackList */

const ARCHIVE_SUFFIX = /_\d{3,}\.vpk$/i;

/**
 * @typedef {object} ChosenFile
 * @property {File} file
 * @property {string} directory The path from a dropped directory, or "" for a file that was chosen by itself.
 */
/**
 * @typedef {object} Changes The outcome of `PackList.addFiles`.
 * @property {Set<ChosenPack>} packs The packs that were added or received a file.
 * @property {string[]} notices
 * @property {unknown[]} errors
 */

/**
 * Ignores case, as the reader does for archive names.
 * @param {ChosenFile} chosenFile
 */
function getLowercaseName(chosenFile) {
  return chosenFile.file.name.toLowerCase();
}

/**
 * Browsers do not reveal the directory of a file that is chosen by itself, so such a file matches any directory.
 * @param {ChosenFile} first
 * @param {ChosenFile} second
 */
function canShareDirectory(first, second) {
  return !first.directory || !second.directory || first.directory === second.directory;
}

/**
 * @param {ChosenFile} first
 * @param {ChosenFile} second
 */
function isSameFile(first, second) {
  return getLowercaseName(first) === getLowercaseName(second) && canShareDirectory(first, second);
}

/** @param {ChosenFile} chosenFile */
function hasArchiveName(chosenFile) {
  return ARCHIVE_SUFFIX.test(chosenFile.file.name);
}

class ChosenPack {
  /** @type {Set<string>} The lower-case names of the archives that the directory file references. */
  archiveNames = new Set();
  /** @type {Map<string, ChosenFile>} By lower-case name. */
  archives = new Map();

  /** @param {ChosenFile} directoryFile */
  constructor(directoryFile) {
    this.directoryFile = directoryFile;
  }

  get label() {
    return this.directoryFile.directory + this.directoryFile.file.name;
  }

  get files() {
    return [this.directoryFile, ...this.archives.values()].map(({ file }) => file);
  }

  /** @param {ChosenFile} chosenFile */
  usesArchive(chosenFile) {
    return this.archiveNames.has(getLowercaseName(chosenFile)) && canShareDirectory(chosenFile, this.directoryFile);
  }
}

class PackList {
  /** @type {ChosenPack[]} */
  packs = [];
  /** @type {ChosenFile[]} Archives that no directory file references yet. */
  pendingArchives = [];

  /**
   * Adds each file, or replaces the file of the same name. A file that the reader refuses replaces nothing.
   * @param {ChosenFile[]} chosenFiles
   * @param {ChosenPack | undefined} currentPack Preferred if a file matches several packs.
   * @param {Required<RequestOptions>} options After an abort, the remaining files are skipped.
   * @returns {Promise<Changes>}
   */
  async addFiles(chosenFiles, currentPack, { signal, progressBar }) {
    /** @type {Set<ChosenPack>} */
    const changedPacks = new Set();
    const previousPacks = new Set(this.packs);
    const errors = [];
    /** @type {Record<"added" | "replaced" | "pending", string[]>} */
    const names = { added: [], replaced: [], pending: [] };

    // Directory files come first, so that their archives are recognized without being read.
    const sortedFiles = chosenFiles.toSorted(
      (a, b) =>
        Number(hasArchiveName(a)) - Number(hasArchiveName(b)) ||
        (a.directory + a.file.name).localeCompare(b.directory + b.file.name),
    );
    for (const [index, chosenFile] of sortedFiles.entries()) {
      if (signal.aborted) break;
      progressBar.value = index / sortedFiles.length;
      const { name } = chosenFile.file;
      const candidates = [...changedPacks, ...(currentPack ? [currentPack] : []), ...this.packs];
      const owner = candidates.find((pack) => pack.usesArchive(chosenFile));
      if (owner) {
        const key = getLowercaseName(chosenFile);
        if (previousPacks.has(owner)) names[owner.archives.has(key) ? "replaced" : "added"].push(name);
        owner.archives.set(key, chosenFile);
        changedPacks.add(owner);
        continue;
      }
      try {
        const archiveNames = await listArchiveNames(chosenFile.file);
        const existingPack = candidates.find((pack) => isSameFile(pack.directoryFile, chosenFile));
        if (existingPack) names.replaced.push(name);
        changedPacks.add(this.setDirectoryFile(existingPack, chosenFile, archiveNames));
      } catch (error) {
        if (hasArchiveName(chosenFile)) {
          this.pendingArchives = this.pendingArchives.filter((other) => !isSameFile(other, chosenFile));
          this.pendingArchives.push(chosenFile);
          names.pending.push(name);
        } else {
          errors.push(error);
        }
      }
    }

    const notices = this.describePendingArchives(names.pending);
    const newPackCount = [...changedPacks].filter((pack) => !previousPacks.has(pack)).length;
    if (newPackCount > 1) notices.push(`Opened ${newPackCount} packs. Switch between them with the list at the top.`);
    if (names.added.length) notices.push(`Added ${formatNames(names.added)}.`);
    if (names.replaced.length) notices.push(`Replaced ${formatNames(names.replaced)}.`);
    return { packs: changedPacks, notices, errors };
  }

  /**
   * @param {ChosenPack | undefined} existingPack Keeps the archives that `directoryFile` still references.
   * @param {ChosenFile} directoryFile
   * @param {string[]} archiveNames
   */
  setDirectoryFile(existingPack, directoryFile, archiveNames) {
    const pack = existingPack ?? new ChosenPack(directoryFile);
    if (!existingPack) this.packs.push(pack);
    const directory = directoryFile.directory || pack.directoryFile.directory;
    pack.directoryFile = { file: directoryFile.file, directory };
    pack.archiveNames = new Set(archiveNames.map((name) => name.toLowerCase()));

    // An archive that begins with a nested pack opens as a pack until its directory file arrives.
    const otherFiles = this.packs.map((other) => other.directoryFile);
    const candidates = [...pack.archives.values(), ...otherFiles, ...this.pendingArchives];
    const archives = candidates.filter((candidate) => pack.usesArchive(candidate));
    pack.archives = new Map(archives.map((archive) => [getLowercaseName(archive), archive]));
    this.packs = this.packs.filter((other) => !pack.usesArchive(other.directoryFile));
    this.pendingArchives = this.pendingArchives.filter((archive) => !pack.usesArchive(archive));
    return pack;
  }

  /** @param {string[]} archiveNames */
  describePendingArchives(archiveNames) {
    const groups = Map.groupBy(archiveNames, (name) => name.replace(ARCHIVE_SUFFIX, "_dir.vpk"));
    return [...groups].map(([directoryFileName, names]) => {
      if (this.packs.some((pack) => getLowercaseName(pack.directoryFile) === directoryFileName.toLowerCase())) {
        return `${directoryFileName} does not reference ${formatNames(names)}.`;
      }
      return `Kept ${formatNames(names)} until the directory file ${directoryFileName} is opened.`;
    });
  }
}
