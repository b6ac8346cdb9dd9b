// The options of a load. They are the flags of arrayd load, and carry their names, because its messages name them.

import { h } from "../lib/dom.js";
import { field, select } from "../lib/widgets.js";

const FLAG = /--([a-z-]+)(?:[= ]\s*(?:'([^']*)'|"([^"]*)"|((?!--)\S+)))?/g;

export function loadOptions() {
  const mode = select([
    ["", "Stop, and change nothing"],
    ["append", "Add to it (--append)"],
    ["update", "Replace its samples of the same names (--update)"],
    ["replace", "Replace all of it (--replace)"],
  ], "");
  const origin = select([
    ["", "As the format says"],
    ["zero-based", "From 0, as in BED (--zero-based)"],
    ["one-based", "From 1, as in GFF and R (--one-based)"],
  ], "");
  const valued = {
    "chr-style": select([["", "As they are"], ["ucsc", "chr1, chrM (--chr-style ucsc)"], ["ensembl", "1, MT (--chr-style ensembl)"]], ""),
    format: h("input", { placeholder: "by the files' names; or bed, narrowPeak, gtf, csv… (--format)" }),
    "skip-bad": h("input", { type: "number", min: "0", placeholder: "none (--skip-bad)" }),
    dims: h("input", { placeholder: "for a table: columns such as station,day (--dims)" }),
  };
  const others = h("input", { placeholder: "any of arrayd load, such as --bin 50", spellcheck: false });
  return {
    modeField: field("If the name is taken", mode),
    details: h("details", {}, h("summary", {}, "More options"), h("div", { className: "form" },
      field("Format", valued.format), field("Positions count", origin), field("Chromosomes", valued["chr-style"]),
      field("Bad rows to skip", valued["skip-bad"]), field("Dimensions", valued.dims), field("Other flags", others))),
    /** Returns each flag that is given, with its value. */
    flags() {
      const stray = others.value.replace(FLAG, "").trim();
      if (stray) throw new Error(`"${stray}" among the other flags is not a flag. Write them as in --bin 50 --fragments.`);
      return [
        ...[mode.value, origin.value].filter(Boolean).map((flag) => [flag, "true"]),
        ...Object.entries(valued).map(([flag, input]) => [flag, input.value.trim()]).filter(([, value]) => value),
        ...[...others.value.matchAll(FLAG)].map(([, flag, single, double, bare]) => [flag, single ?? double ?? bare ?? "true"]),
      ];
    },
  };
}
