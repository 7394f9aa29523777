# From a command's help to rows: "usage TEXT", "subcommand NAME HELP" and "option NAMES HELP".
BEGIN { OFS = "\t" }

/^usage: / {
    print "usage", substr($0, 8)
    has_subcommands = /COMMAND|TOPIC/
    next
}

# Long names have their help on the next line.
waiting != "" {
    sub(/^ +/, "")
    print "option", waiting, $0
    waiting = ""
    next
}

/^  [-@]/ || (has_subcommands && /^  [a-z]/) {
    line = substr($0, 3)
    if (match(line, /  +/))
        print line ~ /^[a-z]/ ? "subcommand" : "option", substr(line, 1, RSTART - 1),
              substr(line, RSTART + RLENGTH)
    else
        waiting = line
}
