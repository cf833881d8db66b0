// The filters that a template may use: our `activity`, and Liquid's. Left out are those that evaluate text as an
// expression (`where_exp`), which validation could not see into, and those whose answer is random.
export const FILTERS: ReadonlySet<string> = new Set(
  `append prepend capitalize downcase upcase strip lstrip rstrip strip_newlines normalize_whitespace squish slugify
   remove remove_first remove_last replace replace_first replace_last slice split truncate truncatewords
   number_of_words escape escape_once newline_to_br strip_html url_decode url_encode
   base64_decode base64_encode
   compact concat find find_index first group_by has join last map pop push shift unshift reject reverse size sort sort_natural sum uniq where
   abs at_least at_most ceil divided_by floor minus modulo plus round times to_integer
   activity date default json`.split(/\s+/),
);
