// The colours of the file types, and their legend.

/* exported createLegend */

// The largest file types each have a colour, and the rest share one.
const TYPE_COLOUR_COUNT = 8;

/** @param {number} typeIndex */
function getTypeColourProperty(typeIndex) {
  return `--type-${typeIndex < TYPE_COLOUR_COUNT ? typeIndex : "other"}`;
}

/** @param {number} typeIndex */
function getTypeColour(typeIndex) {
  return `var(${getTypeColourProperty(typeIndex)})`;
}

/**
 * @param {string} colour
 * @param {string} label
 */
function createLegendItem(colour, label) {
  return createElement("li", {}, createElement("i", { style: { background: colour } }), label);
}

/** @param {TypeInfo[]} types */
function createLegend(types) {
  const legend = createElement("ul", { class: "legend" });
  for (const [typeIndex, type] of types.slice(0, TYPE_COLOUR_COUNT).entries()) {
    legend.append(createLegendItem(getTypeColour(typeIndex), type.extension || "no extension"));
  }
  if (types.length > TYPE_COLOUR_COUNT) legend.append(createLegendItem(getTypeColour(TYPE_COLOUR_COUNT), "other"));
  return legend;
}
