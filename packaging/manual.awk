# Turns a page of docs/ into a manual page, given the variables name, section, summary and version.
# A table becomes a list, since its cells are too wide for a terminal.

function escaped(text,    out, c, i) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c in SPELLING ? SPELLING[c] : c)
    }
    return out
}

# Puts what stands between two marks in a font.
function styled(text, mark, font,    parts, count, out, i) {
    count = split(text, parts, mark)
    for (i = 1; i <= count; i++)
        out = out (i % 2 ? parts[i] : "\\f" font parts[i] "\\fR")
    return count % 2 ? out : text
}

# A link leaves its words, and the name of the page if that is another.
function unlinked(text,    out, link, page) {
    while (match(text, /\[[^[]+\]\([a-z.#][^)]*\)/)) {
        split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(/)
        page = link[2]
        sub(/#.*/, "", page)
        out = out substr(text, 1, RSTART - 1) link[1] (page == "" || page == link[1] ? "" : " (" page ")")
        text = substr(text, RSTART + RLENGTH)
    }
    return out text
}

function prose(text,    parts, count, out, i) {
    count = split(escaped(unlinked(text)), parts, "`")
    for (i = 1; i <= count; i++) {
        is_code = i > 1 ? !is_code : is_code
        out = out (is_code ? "\\fB" parts[i] "\\fR" : styled(styled(parts[i], "[*][*]", "B"), "[*]", "I"))
    }
    return "\\&" out
}

function enter(block, request) {
    if (block == state)
        return
    if (state == "code")
        print ".EE\n.RE"
    if (request != "")
        print request
    state = block
}

function table_row(line,    cells, count, i) {
    gsub(/\\\|/, "\001", line)
    count = split(line, cells, / *\| */)
    for (i = 2; i < count; i++) {
        gsub("\001", "|", cells[i])
        if (state != "table")
            heading[i] = cells[i]
        else if (i == 2)
            print ".TP\n" prose(cells[i])
        else if (cells[i] != "")
            print prose((count > 4 ? heading[i] ": " : "") cells[i]) "\n.br"
    }
    enter("table")
}

BEGIN {
    SPELLING["\\"] = "\\e"
    SPELLING["-"] = "\\-"
    SPELLING["\""] = "\\(dq"
    SPELLING["'"] = "\\(aq"
    print ".nr HY 0\n.TH " toupper(name) " " section " \"\" \"Offload Scout " version "\"\n.nh\n.ad l"
    print ".SH NAME\n" name " \\- " summary "\n.SH DESCRIPTION"
}
NR == 1 || (!is_fenced && /^(!\[|\|[-|: ]+$)/) { next }
/^```/ { is_fenced = !is_fenced; next }
is_fenced || (/^    / && state != "item") {
    enter("code", ".PP\n.RS 4\n.EX")
    print "\\&" escaped(is_fenced ? $0 : substr($0, 5))
    next
}
/^$/ { enter(""); is_code = 0; next }
/^## / { print ".SH " prose(toupper(substr($0, 4))); next }
/^###/ { sub(/^#+ /, ""); print ".SS " prose($0); next }
/^\|/ { table_row($0); next }
/^(-|[0-9]+\.) / {
    enter("item")
    print ".IP " ($1 == "-" ? "\\(bu" : $1) " 3\n" prose(substr($0, length($1) + 2))
    next
}
{
    if (state != "item")
        enter("text", ".PP")
    sub(/^ +/, "")
    print prose($0)
}
END {
    enter("")
    print ".SH SEE ALSO\n.BR osscand (1),\n.BR ossinstr (1),\n.BR ossprof (1),\n.BR libossrt (7),"
    print "and the pages in\n.BR share/doc/offload\\-scout/docs ."
}
