// Errors, notices, and the progress of long tasks.

/* exported showErrors, showNotices, clearNotices, clearMessages, runTask */

const MAX_LISTED_MESSAGES = 4;

const errorAlert = getElement("error", HTMLElement);
const noticeStatus = getElement("notice", HTMLElement);
const fileInput = getElement("picker", HTMLInputElement);

/**
 * @param {HTMLElement} container
 * @param {HTMLElement[]} messages
 * @param {Child} action
 */
function showMessages(container, messages, action = null) {
  if (!messages.length) return;
  const hiddenCount = messages.length - MAX_LISTED_MESSAGES;
  const list = createElement("div", {}, messages.slice(0, MAX_LISTED_MESSAGES));
  if (hiddenCount > 0) list.append(createElement("p", {}, `and ${formatNumber(hiddenCount)} more`));
  if (action) list.append(action);
  const dismissButton = createElement("button", { class: "dismiss", "aria-label": "Dismiss" });
  dismissButton.onclick = () => {
    container.hidden = true;
  };
  container.replaceChildren(list, dismissButton);
  container.hidden = false;
}

/** @param {unknown[]} errors Each is an `Error` or a `ReaderError`. */
function showErrors(errors) {
  const readerErrors = /** @type {ReaderError[]} */ (errors);
  const messages = readerErrors.map(({ message, help }) =>
    createElement("p", {}, createElement("b", {}, message), help ?? null),
  );
  const chooseButton = createElement("button", { onclick: () => fileInput.click() }, "Choose again…");
  showMessages(errorAlert, messages, readerErrors.some((error) => error.isStale) ? chooseButton : null);
}

/** @param {string[]} notices */
function showNotices(notices) {
  showMessages(
    noticeStatus,
    notices.map((notice) => createElement("p", {}, notice)),
  );
}

function clearNotices() {
  noticeStatus.hidden = true;
}

function clearMessages() {
  errorAlert.hidden = true;
  clearNotices();
}

/**
 * Shows `label`, a progress bar and a Cancel button while `task` runs, and then its error, if any.
 * @param {string} label
 * @param {(options: Required<RequestOptions>) => Promise<void>} task
 */
async function runTask(label, task) {
  const controller = new AbortController();
  const progressBar = createElement("progress", { "aria-label": label });
  const cancelButton = createElement("button", { onclick: () => controller.abort() }, "Cancel");
  const row = createElement("div", { class: "card" }, createElement("span", {}, label), progressBar, cancelButton);
  clearMessages();
  getElement("tasks", HTMLElement).append(row);
  try {
    await task({ signal: controller.signal, progressBar });
  } catch (error) {
    if (!controller.signal.aborted) showErrors([error]);
  }
  row.remove();
}
