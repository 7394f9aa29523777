# From the rows of from_help.sh to a man page for each command.
BEGIN { FS = "\t" }

function escape(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    return "\\&" text
}

function start_section(name) {
    if (section != name)
        print ".SH " name > page
    section = name
}

function end_page() {
    start_section("\"SEE ALSO\"")
    print ".BR lode (1)," > page
    print "and the manual in the directory \\fIshare/doc/lode\\fP." > page
    close(page)
}

$1 == "command" {
    if (page)
        end_page()
    name = $2 == "" ? "lode" : "lode " $2
    gsub(/ /, "-", name)
    page = directory "/" name ".1"
    print ".TH " toupper(name) " 1 \"\" \"" version "\"" > page
    start_section("NAME")
    print name " \\- " escape($3) > page
}

$1 == "usage" {
    start_section("SYNOPSIS")
    print escape($2) > page
}

$1 == "subcommand" {
    start_section("COMMANDS")
    print ".TP\n.B " $2 "\n" escape($3) "; see\n.BR " name "-" $2 " (1)" > page
}

$1 == "option" {
    start_section("OPTIONS")
    print ".TP\n\\fB" escape($2) "\\fP\n" escape($3) > page
}

END { end_page() }
