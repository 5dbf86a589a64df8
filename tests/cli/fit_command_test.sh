#!/bin/sh
# gradweave fit: formulas as people write them, its options, and the ways that a fit fails.
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"

# has NAME VALUE [ERROR]: the parameter's line begins with those digits.
has() { grep -Eq "^$1 +$2[0-9]* +${3-}" out || fail "the output lacks $*"; }

# rows HEADER EXPRESSION: exact values of an awk expression in x.
rows() { LC_ALL=C awk "BEGIN { print \"$1\"; for (x = 0.25; x <= 10; x += 0.25) printf \"%g,%.15g\\n\", x, $2 }"; }

printf 'x,y,e\n1,1,2\n2,3,2\n9,,2\n3,4,2\nNA,1,2\n4,7,2\n' >line.csv
run 0 fit 'y = a + b*x' line.csv
has a -1 0.72457
has b 1.9 0.26458
says 'Left out 2 rows with a gap; the first is line.csv, line 4'
says 'Residual deviation: 0.591608, with 2 degrees of freedom'
says 'R²: 0.962667'
run 0 fit 'a + bx = y' line.csv --sigma e
has b 1.9 0.89443
says 'χ²: 0.175'
run 0 fit 'y = b*x' line.csv --weights 1/x
has b 1.5
run 0 fit 'y = a + b*x' line.csv --bound a=0: --json
says '"converged": true'
says '"parameters": {"a": 0, "b": 1.56666666'
says '"errors": {"a": null, "b": 0.12322818'
says '"degrees_of_freedom": 3'

rows 'Time (s),peak height [mV]' '5e6*exp(-x/2.5) + 7' >decay.csv
run 0 fit 'peak height = A e^{-time/\tau} + C' decay.csv --plot decay.svg
has A 5000000
has τ 2.5
for label in 'Time (s)' 'peak height [mV]' residual; do
    grep -qF ">$label<" decay.svg || fail "the plot lacks $label"
done
run 0 fit 'log(peak_height - 7) = a - Time (s)/b' decay.csv
has b 2.5

rows S,v '210*x/(0.7 + x)' >rates.csv
run 0 fit 'v = Vmax[S]/(Km + [S])' rates.csv
has Km 0.7
has Vmax 210
rows X,Y '1 + 2*x + 3*x^2 + 4*x^3 + 5*x^4' >quartic.csv
run 0 fit 'y(x) = a + bx + cx² + dx³ + ex⁴' quartic.csv
has d 4
has e 5
rows x,y '3 + 40*exp(-(x - 6.3)^2/0.18)' | sed 1d >peak.csv
run 0 fit 'y = A*exp(-(x - mu)^2/(2*sigma^2)) + c' peak.csv
has mu 6.3
has sigma 0.3

rows t,y '2*sin(3.1*x)' >wave.csv
run 0 fit 'y = a sin(wt)' wave.csv a=1 w=1
has w 3.1
says '--local'
run 0 fit 'y = a sin(wt)' wave.csv a=1 w=1 --local
lacks ' 3.1'

refuses() {
    cause=$1
    shift
    run 2 fit "$@"
    says "$cause"
}
refuses 'fit just as well for a, b' 'y = a*b*x + c' line.csv --json
says '"converged": false, "stop": "rank-deficient"'
refuses 'limit of steps' 'v = a*S/(b + S)' rates.csv a=1 b=50 --steps 2
says 'The fit has failed'
refuses 'line 2, column 1 (x): the start lies outside' 'y = a*log(x - b)' line.csv a=1 b=2
refuses 'line 6, column 2 (y)' 'log(y) = a*t' wave.csv
refuses 'e^ is ambiguous' 'y = a e^(-kx)' line.csv
refuses 'right side is a column of line.csv' 'y = a*t + b' line.csv
refuses 'left side is a column of line.csv' 'z = a*x' line.csv
refuses 'mean of a column' 'y = a*(x - mean(x))' line.csv
refuses 'column 10: this bracket is never closed' 'y = a*exp(x' line.csv
refuses 'make both sides 0' 'a*y = b*x' line.csv
refuses 'two sides' 'a*x' line.csv
refuses 'k has a start, but is not in the formula' 'y = a*x' line.csv k=1
refuses 'x is a column' 'y = a*x' line.csv x=1
refuses 'NAME=LOW:HIGH' 'y = a*x' line.csv --bound a=3:1
refuses 'line 2, column 1 (x): a weight must be above 0' 'y = a*x' line.csv --weights x-1
refuses 'too few rows' 'y = a + bx + cx² + dx³ + fx⁴' line.csv
refuses '"setosa" is not a number' 'species = a*petal_width' "$SOURCE_DIR/examples/data/iris.csv"
printf 't,v (m/s),v (km/h)\n1,1,3.6\n2,2,7.2\n' >speeds.csv
refuses 'write the whole name' 'v = a*t' speeds.csv
