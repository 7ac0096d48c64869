# What every generated text starts from.

# Joins the programs' descriptions, xref's first. A command whose program was not built is left out.
def all_commands:
  [.[].commands[] | select(.program | not)] as $described
  | .[0]
  | .commands |= map(.name as $name | $described[] | select(.name == $name))
  | .common_options += [{ name: "help", letter: "h", help: "Show a command's help" }];

def lines: rtrimstr("\n") | split("\n")[];

def usage: "xref \(.name) [OPTION...]" + (if .operands then " \(.operands)" else "" end);

def spellings: (.letter // empty | "-\(.)"), "--\(.name)";
