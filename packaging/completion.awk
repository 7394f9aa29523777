# From the rows of from_help.sh to a shell function that lists what may follow a command's words.
# zsh's entries have their help after a colon.
BEGIN {
    FS = "\t"
    if (shell == "zsh")
        print "#compdef lode"
    print "_lode_list_choices() {\n    case $1 in"
}

function add(word, help) {
    if (shell == "zsh")
        word = word ":" help
    gsub(/'/, "'\"'\"'", word)
    print "        '" word "'"
}

$1 == "command" {
    print (NR > 1 ? "    ) ;;\n" : "") "    '" $2 "') choices=("
}

$1 == "subcommand" { add($2, $3) }

$1 == "option" {
    count = split($2, names, ", ")
    for (position = 1; position <= count; position++) {
        sub(/[ [].*/, "", names[position])
        if (names[position] ~ /^-/)
            add(names[position], $3)
    }
}

END { print "    ) ;;\n    *) return 1 ;;\n    esac\n}\n" }
