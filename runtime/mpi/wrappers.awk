# Reads calls.txt. With `-v output=wrappers` it prints the module's wrappers, and otherwise a C
# initialiser of each call's name and kind.

function arguments_of(parameters,    count, list, i, text) {
    count = parameters == "void" ? 0 : split(parameters, list, ", ")
    for (i = 1; i <= count; i++) {
        sub(/.*[ *]/, "", list[i])
        text = text (i > 1 ? ", " : "") list[i]
    }
    return text
}

function print_statement(word, condition, base,    text) {
    text = entry[word]
    gsub(/@/, toupper(base), text)
    if (text != "")
        print "    if (" condition ") {\n        " text ";\n    }"
}

function print_call(name, base, parameters, declaration) {
    if (output != "wrappers") {
        print "{\"MPI_" name "\", \"mpi-" kind "\"},"
        return
    }
    print "\nOSS_EXPORT int MPI_" name "(" parameters ") {" declaration
    print "    Call call;"
    print "    call_begin(&call, \"mpi-" kind "\", \"MPI_" name "\", __builtin_return_address(0));"
    print_statement("before", "call.is_understood", base)
    print "    int result = PMPI_" name "(" arguments_of(parameters) ");"
    print_statement("after", (name ~ /^Init/ ? "" : "call.is_understood && ") "result == MPI_SUCCESS", base)
    print_statement("always", "call.is_understood", base)
    print "    oss_leave(&call.guard);\n    return result;\n}"
}

function finish_entry(    i, parts, has_request) {
    for (i = 2; i <= name_count; i++) {
        has_request = split(names[i], parts, "+") > 1
        print_call(parts[1], parts[1], entry["takes"],
                   has_request && entry["after"] ~ /request/ ? "\n    MPI_Request *request = NULL;" : "")
        if (has_request)
            print_call(parts[2] tolower(parts[1]), parts[1], entry["takes"] ", MPI_Request *request")
    }
    split("", entry)
}

BEGIN {
    print "/* Made from calls.txt. */"
    if (output == "wrappers")
        print "#include \"module.h\""
}

/^[a-z]/ {
    finish_entry()
    name_count = split($0, names, " ")
    kind = $1
}

/^ / {
    word = $1
    sub(/^ *[a-z]+ /, "")
    entry[word] = $0
}

END { finish_entry() }
