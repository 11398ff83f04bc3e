// Lists the files of a drop, including the .vpk files below a dropped directory.

/* exported getDroppedItems, listDroppedFiles */

/** @typedef {{name: string, walk: (signal: AbortSignal) => AsyncGenerator<ChosenFile>}} DroppedDirectory */
/** @typedef {File | DroppedDirectory} DroppedItem */

const VPK_SUFFIX = /\.vpk$/i;

/**
 * Call it synchronously: `dataTransfer` is readable only while the drop event is dispatched.
 * @param {DataTransfer} dataTransfer
 */
function getDroppedItems(dataTransfer) {
  return [...dataTransfer.items].flatMap((item) => getDroppedDirectory(item) ?? item.getAsFile() ?? []);
}

/**
 * @param {DataTransferItem} item
 * @returns {DroppedItem | undefined}
 */
function getDroppedDirectory(item) {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return undefined;
  const { name } = entry;
  // Chromium does not let a `file:` page list a directory entry, but does let it list a handle.
  const handle = location.protocol === "file:" && item.getAsFileSystemHandle?.();
  return {
    name,
    async *walk(signal) {
      if (handle) yield* walkHandle(/** @type {FileSystemDirectoryHandle} */ (await handle), `${name}/`, signal);
      else yield* walkEntry(/** @type {FileSystemDirectoryEntry} */ (entry), signal);
    },
  };
}

/**
 * @param {FileSystemDirectoryHandle} directory
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ChosenFile>}
 */
async function* walkHandle(directory, path, signal) {
  for await (const handle of directory.values()) {
    signal.throwIfAborted();
    if (handle.kind === "directory") yield* walkHandle(handle, `${path}${handle.name}/`, signal);
    else if (VPK_SUFFIX.test(handle.name)) yield { file: await handle.getFile(), directory: path };
  }
}

/**
 * @param {FileSystemDirectoryEntry} directory
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ChosenFile>}
 */
async function* walkEntry(directory, signal) {
  const directoryReader = directory.createReader();
  // `readEntries` returns one batch for each call, and then an empty one.
  while (true) {
    signal.throwIfAborted();
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => directoryReader.readEntries(resolve, reject));
    if (!entries.length) return;
    for (const entry of entries) {
      if (entry.isDirectory) {
        yield* walkEntry(/** @type {FileSystemDirectoryEntry} */ (entry), signal);
      } else if (VPK_SUFFIX.test(entry.name)) {
        /** @type {File} */
        const file = await new Promise((resolve, reject) => {
          /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject);
        });
        yield { file, directory: `${directory.fullPath.slice(1)}/` };
      }
    }
  }
}

/**
 * @param {DroppedItem[]} items
 * @param {AbortSignal} signal
 */
async function listDroppedFiles(items, signal) {
  /** @type {ChosenFile[]} */
  const files = [];
  /** @type {ReaderError[]} */
  const errors = [];
  for (const item of items) {
    if (item instanceof File) {
      files.push({ file: item, directory: "" });
      continue;
    }
    const previousCount = files.length;
    try {
      for await (const file of item.walk(signal)) files.push(file);
      if (files.length === previousCount) {
        errors.push({ message: `the directory ${item.name} contains no .vpk file`, help: "drop a pack's files" });
      }
    } catch {
      signal.throwIfAborted();
      const message = `${item.name} is a directory that the browser does not let this page list`;
      errors.push({ message, help: "open the directory and drop its .vpk files" });
    }
  }
  return { files, errors };
}
