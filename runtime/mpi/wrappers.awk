# Reads calls.txt. With `-v output=wrappers` it prints the module's wrappers, and otherwise a C
# initialiser of each call's name and kind.
#
# A wrapper takes its arguments as machine words, and gives them their types only for its own MPI
# library. Another library's handles may be wider, and so they pass through whole.

function print_statement(word, condition, base,    text) {
    text = entry[word]
    gsub(/@/, toupper(base), text)
    if (text != "")
        print "        if (" condition ") {\n            " text ";\n        }"
}

function print_wrapper(name, base, parameters, locals,    count, list, i, type, own, words, formals, typed, names) {
    count = parameters == "void" ? 0 : split(parameters, list, ", ")
    for (i = 1; i <= count; i++) {
        type = own = list[i]
        sub(/[a-z_]+$/, "", type)
        sub(/.*[ *]/, "", own)
        words = words (i > 1 ? ", " : "") "word" i
        formals = formals (i > 1 ? ", " : "") "uintptr_t word" i
        names = names (i > 1 ? ", " : "") own
        typed = typed "        " list[i] " = (" type ")word" i ";\n"
    }
    formals = count ? formals : "void"
    print "int inner_" name "(" formals ") __asm__(\"PMPI_" name "\");"
    print "OSS_EXPORT int outer_" name "(" formals ") __asm__(\"MPI_" name "\");"
    print "int outer_" name "(" formals ") {\n    Call call;\n    int result = MPI_SUCCESS;"
    print "    call_begin(&call, \"mpi-" kind "\", \"MPI_" name "\", __builtin_return_address(0));"
    print "    if (call.is_understood) {\n" typed locals
    print_statement("before", "true", base)
    if (entry["unless"] != "")
        printf "        if (!(%s))\n    ", entry["unless"]
    print "        result = PMPI_" name "(" names ");"
    print_statement("after", "result == MPI_SUCCESS", base)
    print_statement("always", "true", base)
    print "    } else {\n        result = inner_" name "(" words ");"
    print (name ~ /^Init/ ? "        module_is_ready();\n" : "") "    }"
    print "    oss_leave(&call.guard);\n    return result;\n}"
}

function print_version(name, base, parameters, locals, version) {
    if (output != "wrappers") {
        print "{\"MPI_" name "\", \"mpi-" kind "\"},"
        return
    }
    print "\n#if MPI_VERSION >= " version
    print_wrapper(name, base, parameters, locals)
    print "#endif"
}

# The call, and its twin for large counts.
function print_call(name, base, parameters, locals, version,    small, large) {
    small = large = parameters
    gsub(/COUNT|PLACE/, "int", small)
    gsub(/COUNT/, "MPI_Count", large)
    gsub(/PLACE/, "MPI_Aint", large)
    print_version(name, base, small, locals, version)
    if (large != small)
        print_version(name "_c", base, large, locals, 4)
}

function finish_entry(    i, parts, has_request, version, once) {
    version = entry["since"] != "" ? entry["since"] : 3
    once = kind == "collective" ? "        const bool is_persistent = false;" : ""
    for (i = 2; i <= name_count; i++) {
        has_request = split(names[i], parts, "+") > 1
        print_call(parts[1], parts[1], entry["takes"],
                   once (has_request && (entry["after"] entry["unless"]) ~ /request/ ? " MPI_Request *request = NULL;" : ""), version)
        if (has_request)
            print_call(parts[2] tolower(parts[1]), parts[1], entry["takes"] ", MPI_Request *request", once, version)
        if (kind == "collective")
            print_call(parts[1] "_init", parts[1], entry["takes"] ", MPI_Info info, MPI_Request *request",
                       "        const bool is_persistent = true;", 4)
    }
    split("", entry)
}

BEGIN {
    print "/* Made from calls.txt. */"
    if (output == "wrappers")
        print "#include \"check/check.h\""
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
