// Requests to the reader. Each has a worker to itself, so that none waits for another and any can be cancelled.

/* exported listArchiveNames, describePack, verifyPack, readEntry */

/** @typedef {{signal?: AbortSignal, progressBar?: HTMLProgressElement}} RequestOptions */

const wasm = Uint8Array.from(atob(getElement("wasm", HTMLElement).textContent), (byte) => byte.charCodeAt(0));
const workerSource = getElement("worker", HTMLElement).textContent;
const workerUrl = URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));
/** @type {Worker[]} */
const idleWorkers = [];

/**
 * Rejects with a `ReaderError`, or with the reason of `signal`.
 * @param {ReaderRequest} request
 * @param {RequestOptions} options
 */
async function sendRequest(request, { signal, progressBar } = {}) {
  signal?.throwIfAborted();
  const worker = idleWorkers.pop() ?? new Worker(workerUrl);
  /** @type {PromiseWithResolvers<Blob>} */
  const { promise, resolve, reject } = Promise.withResolvers();
  /** @type {Blob[]} Blobs, so that a large file is not held in the JavaScript heap. */
  const chunks = [];

  function abortRequest() {
    worker.terminate();
    worker.onmessage = null;
    reject(signal?.reason);
  }

  worker.onmessage = (/** @type {MessageEvent<ReaderResponse>} */ { data: response }) => {
    if (response.type === "chunk") {
      chunks.push(new Blob([response.bytes]));
    } else if (response.type === "progress") {
      if (progressBar) progressBar.value = response.progress;
    } else {
      signal?.removeEventListener("abort", abortRequest);
      if (response.error) reject(response.error);
      else resolve(new Blob(chunks));
      chunks.length = 0;
      idleWorkers.push(worker);
    }
  };
  worker.onerror = () => {
    const message = `cannot read ${request.files[0].name}: the browser did not start the reader's worker`;
    reject({ message, help: "allow `worker-src blob:` in the site's content security policy" });
  };
  signal?.addEventListener("abort", abortRequest);
  worker.postMessage({ wasm, request });
  return promise;
}

/**
 * @param {ReaderRequest} request
 * @param {RequestOptions} [options]
 */
async function requestJson(request, options) {
  const response = await sendRequest(request, options);
  return JSON.parse(await response.text());
}

/**
 * Rejects if the reader does not accept `directoryFile` as a pack.
 * @param {File} directoryFile
 * @returns {Promise<string[]>}
 */
function listArchiveNames(directoryFile) {
  return requestJson({ type: "list-archives", files: [directoryFile] });
}

/** @param {File[]} files */
async function describePack(files) {
  /** @type {PackInfo} */
  const info = await requestJson({ type: "describe", files });
  indexPack(info);
  return info;
}

/**
 * @param {File[]} files
 * @param {boolean} quick
 * @param {RequestOptions} options
 * @returns {Promise<CheckResult[]>}
 */
async function verifyPack(files, quick, options) {
  const verification = await requestJson({ type: "verify", files, quick }, options);
  return verification.checks;
}

/**
 * @param {File[]} files
 * @param {PackEntry} entry
 * @param {RequestOptions} options
 */
function readEntry(files, entry, options) {
  return sendRequest({ type: "read", files, index: entry.index }, options);
}
