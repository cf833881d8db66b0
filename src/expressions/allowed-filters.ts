// The filters that a template may use: our `activity`, and Liquid's. Left out are those that evaluate text as an
// expression (`where_exp`), which validation could not see into, and those whose answer is random.

const names = (list: string): string[] => list.split(/\s+/);

/** The filters that take their value and their arguments as text. */
export const TEXT_FILTERS = names(
  `append prepend capitalize downcase upcase strip lstrip rstrip strip_newlines normalize_whitespace squish slugify
   remove remove_first remove_last replace replace_first replace_last split truncate truncatewords
   number_of_words escape escape_once newline_to_br strip_html url_decode url_encode base64_decode base64_encode`,
);

/** With one argument, these look for it in a list of plain values. */
export const SEARCH_FILTERS = names("has find find_index where reject");

export const FILTERS: ReadonlySet<string> = new Set([
  ...TEXT_FILTERS,
  ...names(
    `compact concat find find_index first group_by has join last map pop push shift unshift reject reverse size slice sort sort_natural sum uniq where
     abs at_least at_most ceil divided_by floor minus modulo plus round times to_integer
     activity date default json`,
  ),
]);

/** An example of its arguments for each filter that does nothing useful without any. */
export const NEEDED_ARGUMENTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    '"\\n"': "split",
    '"text"': "append prepend remove remove_first remove_last push unshift has default",
    '"old", "new"': "replace replace_first replace_last",
    '"field"': "map group_by find find_index where reject",
    "2": "slice at_least at_most divided_by minus modulo plus times",
    list: "concat",
  }).flatMap(([example, filters]) => names(filters).map((name) => [name, example] as const)),
);
