// The details of the selected file, and saving it.

/* exported createEntryDetails */

const DOWNLOAD_URL_LIFETIME_MS = 60_000;

/** @type {Set<PackEntry>} */
const entriesBeingSaved = new Set();

/**
 * @param {File[]} files
 * @param {PackEntry} entry
 */
async function saveEntry(files, entry) {
  if (entriesBeingSaved.has(entry)) return;
  entriesBeingSaved.add(entry);
  const { name } = splitPath(entry.path);
  await runTask(`Saving ${name}`, async (options) => {
    const url = URL.createObjectURL(await readEntry(files, entry, options));
    createElement("a", { href: url, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_URL_LIFETIME_MS);
  });
  entriesBeingSaved.delete(entry);
}

/**
 * @param {File[]} files
 * @param {PackEntry} entry
 */
function createEntryDetails(files, entry) {
  const fields = createFieldList([
    { label: "Size", value: entry.size, field: "size" },
    { label: "CRC", value: entry.crc, field: "crc" },
    { label: "Archive", value: entry.archive, field: "archive" },
    { label: "Offset", value: entry.offset, field: "offset" },
    { label: "Body", value: entry.length, field: "length" },
    { label: "Preload", value: entry.preload_size, field: "preload_size" },
  ]);
  fields.classList.toggle("embedded", entry.archive === EMBEDDED_ARCHIVE_INDEX);
  return [
    createElement("b", { class: "mono", "data-field": "path" }, entry.path),
    createElement("button", { id: "save", class: "primary", onclick: () => saveEntry(files, entry) }, "Save"),
    fields,
    createElement("div", { class: "mono hex", "data-field": "preload", title: "Preload bytes" }, entry.preload),
  ];
}
