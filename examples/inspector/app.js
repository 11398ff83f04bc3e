// Opens the files that the user chooses or drops.

const packList = new PackList();
/** @type {OpenPack | undefined} */
let currentPack;
let openQueue = Promise.resolve();

/**
 * Runs `task` after the earlier ones, so that quick successive drops apply in order.
 * @param {Parameters<typeof runTask>[1]} task
 */
function enqueueOpenTask(task) {
  openQueue = openQueue.then(async () => {
    await runTask("Opening", task);
    if (currentPack) renderHeader(currentPack, packList.packs);
  });
}

/**
 * Replaces the views only once `source` has been read, so that a failure leaves the current pack open.
 * @param {ChosenPack} source
 */
async function openPack(source) {
  const { files } = source;
  const info = await describePack(files);
  const state = currentPack?.source === source ? currentPack.state : createViewState(currentPack?.state);
  currentPack?.close();
  currentPack = new OpenPack(source, files, info, state);
  document.body.dataset.state = "open";
  currentPack.showView(state.tab);
}

/** @param {DroppedItem[]} items */
function addItems(items) {
  if (!items.length) return;
  enqueueOpenTask(async (options) => {
    const listing = await listDroppedFiles(items, options.signal);
    const source = currentPack?.source;
    const { packs, notices, errors } = await packList.addFiles(listing.files, source, options);
    const [firstPack] = packs;
    try {
      if (firstPack) await openPack(source && packs.has(source) ? source : firstPack);
    } catch (error) {
      errors.push(error);
    }
    showNotices(notices);
    showErrors([...listing.errors, ...errors]);
  });
}

installTabs((name) => {
  clearNotices();
  currentPack?.showView(name);
});
window.onkeydown = (event) => {
  if (event.key === "/" && currentPack && event.target !== document.getElementById("search")) {
    event.preventDefault();
    currentPack.showView("Files").focusSearch();
  }
};

packSelect.onchange = () => {
  const source = packList.packs[packSelect.selectedIndex];
  enqueueOpenTask(() => openPack(source));
};
for (const button of document.querySelectorAll(".choose")) button.addEventListener("click", () => fileInput.click());
fileInput.onchange = () => {
  addItems([...(fileInput.files ?? [])]);
  fileInput.value = "";
};
window.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
window.ondragleave = () => document.body.classList.remove("dragging");
window.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer) addItems(getDroppedItems(event.dataTransfer));
};
