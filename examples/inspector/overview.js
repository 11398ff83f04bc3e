// The Overview tab: check results, size by file type, and the header's fields.

/* exported createOverviewView */

const SECTION_FIELD_LABELS = {
  header: {
    version: "Version",
    tree_size: "Tree size",
    embedded_size: "Embedded data size",
    fraction_table_size: "Fraction table size",
    self_hashes_size: "Self-hashes size",
    signature_size: "Signature size",
  },
  self_hashes: { tree: "Tree", fraction_table: "Fraction table", whole_file: "Whole file" },
  signature: {
    form: "Form",
    fingerprint: "Fingerprint",
    key_size: "Key size",
    key: "Key",
    signature_size: "Signature size",
    signature: "Signature",
  },
};
const MAX_TYPE_BARS = 1000;

/**
 * @param {PackInfo} info
 * @param {keyof typeof SECTION_FIELD_LABELS} section
 */
function createSectionFields(info, section) {
  const rows = [];
  for (const [field, label] of Object.entries(SECTION_FIELD_LABELS[section])) {
    rows.push({ label, value: info[section]?.[field] ?? "malformed", field: `${section}.${field}` });
  }
  return createFieldList(rows);
}

/** @param {OpenPack} pack */
function createOverviewView(pack) {
  const { info } = pack;
  const totals = createFieldList([
    { label: "Magic", value: `0x${info.magic.toString(16)}`, field: "magic" },
    { label: "Directory file size", value: info.directory_size, field: "directory_size" },
    { label: "Content size", value: info.content_size, field: "content_size" },
    { label: "Preload size", value: info.preload_size, field: "preload_size" },
  ]);
  const cards = [
    createChecksCard(pack),
    createCard("Size by type", createTypeBars(info.types)),
    createCard("Header, in bytes", totals, createSectionFields(info, "header")),
  ];
  if (info.warnings) {
    const lines = info.warnings.flatMap(({ message, notes }) => [
      createElement("p", {}, message),
      ...notes.map((note) => createElement("p", { class: "mono muted" }, note)),
    ]);
    cards.unshift(createCard("Warnings", ...lines));
  }
  if (info.self_hashes) cards.push(createCard("Self-hashes", createSectionFields(info, "self_hashes")));
  if (info.signature) cards.push(createCard("Signature", createSectionFields(info, "signature")));
  return { element: createElement("div", { class: "cards" }, cards) };
}

/** @param {TypeInfo[]} types */
function createTypeBars(types) {
  const bars = types.slice(0, MAX_TYPE_BARS).map((type, typeIndex) => {
    const style = { width: formatPercent(type.size, types[0].size), background: getTypeColour(typeIndex) };
    return createElement(
      "li",
      {},
      createElement("span", {}, type.extension || "(none)"),
      createElement("span", { class: "track" }, createElement("i", { style })),
      createElement("span", { class: "right" }, formatSize(type.size)),
      createElement("span", { class: "right muted" }, formatCount(type.entries, "file")),
    );
  });
  return createElement("ul", { class: "bars", tabindex: 0, "aria-label": "Size by type" }, bars);
}
