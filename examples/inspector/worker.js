// Runs the WebAssembly reader in a worker, because only workers can read a File synchronously.

// Each read of a File has a high fixed cost, so a full check reads ahead by this many bytes.
const READ_AHEAD_SIZE = 1 << 20;
const PROGRESS_INTERVAL_MS = 50;

const fileReader = new FileReaderSync();
/** @type {WebAssembly.Module | undefined} */
let readerModule;

/**
 * @param {ReaderResponse} response
 * @param {Transferable[]} transfer
 */
function sendResponse(response, transfer = []) {
  postMessage(response, transfer);
}

// The files of one request. The cache ends with the request, so that the next one notices a modified file.
class RequestFiles {
  /** @type {Set<File>} */
  unreadableFiles = new Set();
  cachedBlock = { fileIndex: -1, offset: 0, bytes: new Uint8Array() };

  /**
   * @param {File[]} files
   * @param {number} readAheadSize
   */
  constructor(files, readAheadSize) {
    this.files = files;
    this.readAheadSize = readAheadSize;
  }

  /**
   * A File is a snapshot: reading it throws once the file on disk is modified or moved.
   * @param {File} file
   * @param {number} offset
   * @param {number} length
   */
  readUncached(file, offset, length) {
    try {
      return new Uint8Array(fileReader.readAsArrayBuffer(file.slice(offset, offset + length)));
    } catch {
      this.unreadableFiles.add(file);
      return undefined;
    }
  }

  /**
   * @param {number} fileIndex
   * @param {number} offset
   * @param {number} length
   */
  readRange(fileIndex, offset, length) {
    const isCached =
      fileIndex === this.cachedBlock.fileIndex &&
      offset >= this.cachedBlock.offset &&
      offset + length <= this.cachedBlock.offset + this.cachedBlock.bytes.length;
    if (!isCached) {
      // After one failure the response is an error, so further reads would only delay it.
      if (this.unreadableFiles.size) return undefined;
      const bytes = this.readUncached(this.files[fileIndex], offset, Math.max(length, this.readAheadSize));
      if (!bytes) return undefined;
      this.cachedBlock = { fileIndex, offset, bytes };
    }
    const start = offset - this.cachedBlock.offset;
    return this.cachedBlock.bytes.subarray(start, start + length);
  }

  probeFiles() {
    for (const file of this.files) this.readUncached(file, 0, 1);
  }

  /** @returns {ReaderError | undefined} */
  getStaleError() {
    if (!this.unreadableFiles.size) return undefined;
    // A rebuild modifies several files, so name them all at once.
    this.probeFiles();
    const [first, ...others] = this.unreadableFiles;
    const names = others.length ? `${first.name} and ${others.length} more of the pack's files` : first.name;
    return {
      message: `cannot read ${names}: modified on disk, moved, or not accessible`,
      help: `choose or drop ${others.length ? "the pack's files" : "the file"} again`,
      isStale: true,
    };
  }
}

/**
 * Runs `request` in a new instance of the reader, whose memory is released afterwards.
 * @param {WebAssembly.Module} module
 * @param {ReaderRequest} request
 * @returns {Promise<ReaderError | undefined>}
 */
async function runRequest(module, request) {
  const files = new RequestFiles(request.files, request.type === "verify" && !request.quick ? READ_AHEAD_SIZE : 0);
  /** @type {ReaderError | undefined} */
  let error;
  let lastProgressTime = -Infinity;

  /**
   * WebAssembly passes `address` and `length` as signed integers.
   * @param {number} address
   * @param {number} length
   */
  function getMemoryView(address, length) {
    return new Uint8Array(reader.memory.buffer, address >>> 0, length >>> 0);
  }

  // The imports of reader.rs.
  const host = {
    /** @type {(fileIndex: number) => number} */
    get_file_size: (fileIndex) => request.files[fileIndex].size,
    /** @type {(address: number, length: number) => void} */
    write_response: (address, length) => {
      const bytes = getMemoryView(address, length).slice();
      sendResponse({ type: "chunk", bytes }, [bytes.buffer]);
    },
    /** @type {(address: number, length: number) => void} */
    set_error: (address, length) => {
      error = JSON.parse(new TextDecoder().decode(getMemoryView(address, length)));
    },
    /** @type {(fileIndex: number, offset: number, address: number, length: number) => number} */
    read_file: (fileIndex, offset, address, length) => {
      const bytes = files.readRange(fileIndex, offset, length);
      if (bytes?.length !== length) return 0;
      getMemoryView(address, length).set(bytes);
      return 1;
    },
    /** @type {(bytesRead: number, totalBytes: number) => void} */
    report_progress: (bytesRead, totalBytes) => {
      if (totalBytes && performance.now() - lastProgressTime > PROGRESS_INTERVAL_MS) {
        lastProgressTime = performance.now();
        sendResponse({ type: "progress", progress: bytesRead / totalBytes });
      }
    },
  };
  const reader = /** @type {ReaderExports} */ ((await WebAssembly.instantiate(module, { host })).exports);
  const names = new TextEncoder().encode(request.files.map((file) => file.name).join("/"));
  getMemoryView(reader.allocate_input(names.length), names.length).set(names);

  switch (request.type) {
    case "list-archives":
      reader.list_archives();
      break;
    case "describe":
      reader.describe_pack();
      break;
    case "verify":
      reader.verify_pack(Number(request.quick));
      // The results also cover files that the check did not read, or that changed while it ran.
      files.probeFiles();
      break;
    case "read":
      reader.read_entry(request.index);
      break;
  }
  return files.getStaleError() ?? error;
}

self.onmessage = async (/** @type {MessageEvent<{wasm: BufferSource, request: ReaderRequest}>} */ event) => {
  const { wasm, request } = event.data;
  try {
    readerModule ??= await WebAssembly.compile(wasm);
    sendResponse({ type: "end", error: await runRequest(readerModule, request) });
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    const message = `the reader failed on ${request.files[0].name}: ${cause}`;
    sendResponse({ type: "end", error: { message, help: "try `vpkbuild info`" } });
  }
};
