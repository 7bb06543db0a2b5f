// The reviewed documents as labelled rows.
/* exported saveRows */

/** @param {Work} work */
function labelledRow(work) {
  const { row, text, file } = work.shown;
  const unchecked = work.fields.filter((field) => !field.decision).map((field) => pathOf(field.steps));
  const content = file === null ? { text } : { file, source: row.source };
  return { id: row.id, ...content, gold: work.value, ...(unchecked.length > 0 && { unchecked }) };
}

/** @param {Work[]} works */
function namesOf(works) {
  const ids = works.slice(0, 3).map((work) => work.shown.row.id);
  return ids.join(", ") + (works.length > ids.length ? ` and ${works.length - ids.length} more` : "");
}

/**
 * Says what it has saved and left out.
 * @param {Work[]} works
 */
function saveRows(works) {
  const edited = works.filter((work) => work.edits.length > 0);
  const hasContent = (/** @type {Work} */ { shown }) => shown.file !== null || shown.text !== null;
  const rows = edited.filter((work) => work.isReviewed && hasContent(work)).map(labelledRow);
  const unfinished = edited.filter((work) => !work.isReviewed);
  const unread = edited.filter((work) => !hasContent(work));
  const partial = rows.filter((row) => row.unchecked).length;
  if (rows.length > 0) {
    const lines = rows.map((row) => `${JSON.stringify(row)}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    Object.assign(element("a", ""), { href, download: "labelled.jsonl" }).click();
  }
  const sentences = [
    rows.length > 0 ? `Documents saved to labelled.jsonl: ${rows.length}.` : "No document is reviewed yet.",
    partial > 0 && `Of those, ${partial} have fields that nobody checked, which are marked so.`,
    unfinished.length > 0 && `Left out, since something is still open: ${namesOf(unfinished)}.`,
    unread.length > 0 && `Left out, since there is no text or file to label: ${namesOf(unread)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
