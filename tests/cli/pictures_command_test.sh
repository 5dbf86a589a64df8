#!/bin/sh
# The pictures that grad and draw write, and the options that they refuse.
set -eu
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"

holds() { grep -qF -- "$2" "$1" || fail "$1 lacks: $2"; }

run 0 grad 'h = 2*x*y + 1; E = h^2' x=1 y=2 --draw a.dot --boxes statements --title Boxes
holds a.dot 'Boxes'
[ "$(grep -c '^n[0-9]* \[' a.dot)" = 2 ] || fail 'a.dot has not two boxes'
run 0 grad 'x*y' x=1 y=2 --draw-steps step.dot
holds step-002.dot 'Forward'
run 0 grad 'x^2 + y^2' x=1 y=2 --draw-descent d.html --rate 0.1 --rate -0.1 --iterations 3
holds d.html 'step 1: 7.2 at (1.2, 2.4)'
run 0 grad 'x^2 + y^2' x=1 y=2 --draw-descent d.html
run 2 grad 'x*y*z' x=1 y=2 z=3 --draw-descent d.html
says 'two inputs, not 3'
run 2 grad 'x*y' x=1 y=2 --draw-descent d.html --rate 0
echo '<html>mine</html>' >mine.html
run 2 grad 'x*y' x=1 y=2 --draw-steps mine.html
holds mine.html mine

printf 'p,q,and\n0,0,no\n0,1,no\n1,0,no\n1,1,yes\n' >and.csv
run 0 draw --perceptron and.csv and.html
holds and.html 'max="11"'
run 2 draw --perceptron "$SOURCE_DIR/examples/data/iris.csv" iris.html
says 'two number columns'

run 0 train and.csv --hidden 2 --activation tanh --epochs 300 --rate 0.05 --out and.model
run 0 draw and.model boundary.svg --table and.csv
holds boundary.svg 'probability'
holds boundary.svg 'h₁'
run 0 draw and.model row.dot --table and.csv --row 4 --rate 0.5
holds row.dot 't = 1'
holds row.dot 'η = 0.5'
run 2 draw and.model row.dot --table and.csv --row 5
says 'only 4 rows'
run 2 draw and.model row.dot --row 1
says '--row needs --table'
