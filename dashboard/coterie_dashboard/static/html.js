// Templates. A value in one only ever becomes text or an attribute, so no id can be markup.

import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
