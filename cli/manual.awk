# awk -v program=RBFKIT -f manual.awk rbfkit.1.in: the manual page, with the verbs and options as
# the program's --help gives them.

function roff(text) {
  gsub(/\\/, "\\\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

# Fills lines[], and returns how many there are.
function ask(arguments, lines,   command, count, line) {
  command = "\"" program "\" " arguments
  while ((command | getline line) > 0)
    lines[++count] = line
  if (close(command) != 0 || !count) {
    print "cannot run " command > "/dev/stderr"
    exit 1
  }
  return count
}

# Help sets an option's text off by two spaces or a new line. Each option is described once.
function note_option(line,   gap) {
  if (line ~ /^  --/) {
    line = substr(line, 3)
    gap = index(line "  ", "  ")
    option = substr(line, 1, gap - 1)
    line = substr(line, gap)
    if ((is_new = !(option in about)))
      options[++option_count] = option
  }
  sub(/^ +/, "", line)
  if (is_new)
    about[option] = about[option] (line == "" ? "" : "\n" roff(line))
}

function print_verb(verb,   lines, count, i, words, names) {
  count = ask(verb " --help", lines)
  print ".SS " roff(substr(lines[1], length("Usage: ") + 1))
  print roff(substr(lines[2], 3)) "\n.PP\n.RS\n.nf"
  for (i = 3; i <= count; i++) {
    if (lines[i] ~ /^  rbfkit /)
      print roff(substr(lines[i], 3))
    else if (lines[i] ~ /^ /)
      note_option(lines[i])
    if (lines[i] ~ /^  --/ && split(lines[i], words, " "))
      names = names "\n" roff(words[1])
  }
  print ".fi\n.RE\n.PP\nOptions:" names
}

/^@VERBS@$/ {
  total = ask("--help", overview)
  for (row = 1; row <= total; row++)
    if (overview[row] ~ /^  [a-z]+  / && split(overview[row], fields, " "))
      print_verb(fields[1])
  next
}

/^@OPTIONS@$/ {
  for (row = 1; row <= option_count; row++)
    print ".TP\n\\fB" roff(options[row]) "\\fR" about[options[row]]
  next
}

{
  sub(/@VERSION@/, version)
  print
}
