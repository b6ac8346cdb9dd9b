// The options of a load. Each is sent as the flag of arrayd load that it stands for.

import { h } from "../lib/dom.js";
import { FieldLabels, flagsIn } from "../lib/flags.js";
import { field, select } from "../lib/widgets.js";

/** A flag and its value, as they are typed among the other flags. */
const TYPED_FLAG = /--([a-z-]+)(?:[= ]\s*(?:'([^']*)'|"([^"]*)"|((?!--)\S+)))?/g;

const MODES = { append: "Add to it", update: "Update its samples", replace: "Replace all of it" };
const LABELS = { meta: "Sample sheet", format: "Format", columns: "Columns", "chr-style": "Chromosomes", "skip-bad": "Bad rows to skip", dims: "Dimensions" };
const ORIGINS = { "zero-based": "Positions count from 0", "one-based": "Positions count from 1" };

export const LOAD_LABELS = new FieldLabels({ ...MODES, ...LABELS, ...ORIGINS });

/**
 * Returns advice on where to type the flags that a load's messages still name, since they have no field.
 * @param {string[]} messages
 */
export function adviceOnFlags(messages) {
  // These two are the server's own, and no option of a load.
  const [flag] = flagsIn(messages.join("\n")).filter((name) => name !== "memory" && name !== "files");
  return flag ? [`Type flags such as --${flag} in “Other flags”, under “More options”.`] : [];
}

export function loadOptions() {
  const mode = select([["", "Stop, and change nothing"], ...Object.entries(MODES)], "");
  const origin = select([["", "As the format says"], ["zero-based", "From 0, as in BED"], ["one-based", "From 1, as in GFF and R"]], "");
  const valued = {
    "chr-style": select([["", "As they are"], ["ucsc", "ucsc: chr1, chrM"], ["ensembl", "ensembl: 1, MT"]], ""),
    format: h("input", { placeholder: "by the files' names; or bed, narrowPeak, gtf, csv…" }),
    columns: h("input", { placeholder: "for regions: such as biotype:string,tpm:double", spellcheck: false }),
    "skip-bad": h("input", { type: "number", min: "0", placeholder: "none" }),
    dims: h("input", { placeholder: "for a table: columns such as station,day" }),
  };
  /** @param {keyof typeof valued} flag */
  const fieldOf = (flag) => field(LABELS[flag], valued[flag]);
  const others = h("input", { placeholder: "any of arrayd load, such as --bin 50", spellcheck: false });
  return {
    modeField: field("If the name is taken", mode),
    details: h("details", {}, h("summary", {}, "More options"), h("div", { className: "form" },
      fieldOf("format"), fieldOf("columns"), field("Positions count", origin), fieldOf("chr-style"),
      fieldOf("skip-bad"), fieldOf("dims"), field("Other flags", others))),
    /** Returns each flag that is given, with its value. */
    flags() {
      const stray = others.value.replace(TYPED_FLAG, "").trim();
      if (stray) throw new Error(`"${stray}" among the other flags is not a flag. Write them as in --bin 50 --fragments.`);
      return [
        ...[mode.value, origin.value].filter(Boolean).map((flag) => [flag, "true"]),
        ...Object.entries(valued).map(([flag, input]) => [flag, input.value.trim()]).filter(([, value]) => value),
        ...[...others.value.matchAll(TYPED_FLAG)].map(([, flag, single, double, bare]) => [flag, single ?? double ?? bare ?? "true"]),
      ];
    },
  };
}
