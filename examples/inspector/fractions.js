// The Fractions tab.

/* exported createFractionsView */

/**
 * @template {keyof Fraction} Field
 * @param {string} title
 * @param {Field} field
 * @param {string} className
 * @param {(value: Fraction[Field]) => string} formatValue
 * @returns {Column<Fraction>}
 */
function createFractionColumn(title, field, className, formatValue) {
  return {
    title,
    className: `${field} ${className}`,
    createContent: (fraction) => formatValue(fraction[field]),
    getSortKey: (fraction) => fraction[field],
  };
}

/** @param {OpenPack} pack */
function createFractionsView({ info }) {
  if (!info.fractions.length) {
    return { element: createElement("p", { class: "card muted" }, "This pack has no fractions.") };
  }
  const columns = [
    createFractionColumn("Archive", "archive", "", formatArchiveIndex),
    createFractionColumn("Offset", "offset", "right", formatNumber),
    createFractionColumn("Length", "length", "right", formatNumber),
    createFractionColumn("Hash", "hash", "", String),
    createFractionColumn("Digest", "digest", "mono", String),
  ];
  const table = new Table("Fractions", columns, info.fractions);
  table.applyFilter();
  return { element: createElement("div", { class: "stack" }, table.element) };
}
