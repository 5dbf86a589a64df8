#!/bin/sh
# gradweave grad and gradweave check, and what all subcommands share.
set -euf
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"

# json KEY VALUE: the JSON's number or flat list under KEY is VALUE, within rounding.
json() {
    actual=$(sed -n "s/.*\"$1\": \\(\\[[^]]*\\]\\|[^,}]*\\).*/\\1/p" out | tr -d '[]"')
    LC_ALL=C awk -v actual="$actual" -v wanted="$(echo "$2" | tr -d '[]')" 'BEGIN {
        count = split(wanted, w, ",")
        if (split(actual, a, ",") != count) exit 1
        for (i = 1; i <= count; i++) {
            if (a[i] "" == w[i] "") continue
            if (a[i] w[i] ~ /[a-df-z]/) exit 1
            if (w[i] == 0 ? a[i] != 0 : (a[i] / w[i] - 1) ^ 2 > 1e-28) exit 1
        }
    }' || fail "$1 is $actual, not $2"
}

tripled() { echo "$1" | sed 's/=\([^ ]*\)/=[\1,\1,\1]/g'; }

# hard_point FORMULA INPUTS VALUE GRADIENTS
hard_point() {
    # shellcheck disable=SC2086 # one argument for each input
    run 0 grad --json "$1" $2
    json value "$3"
    for pair in $4; do json "${pair%%=*}" "${pair#*=}"; done
}

tail -n +2 "$SOURCE_DIR/tests/data/hard-points.tsv" >rows
[ "$(wc -l <rows)" -ge 27 ]
while IFS=$(printf '\t') read -r formula at value gradient _; do
    hard_point "$formula" "$at" "$value" "$gradient"
    case $at in *[[]*) continue ;; esac
    elementwise=$(echo "$formula" | sed 's/[^;]*$/mean(&) * 3/')
    value=$(LC_ALL=C awk "BEGIN { printf \"%.17g\", 3 * $value }")
    hard_point "$elementwise" "$(tripled "$at")" "$value" "$(tripled "$gradient")"
done <rows

neuron='net = dot(w,x) + b; o = sigmoid(net); E = (t-o)^2/2'
run 0 grad "$neuron" 'w=[.5,-.3,.8]' 'x=[1,2,-1]' b=.1 t=1 --formula --draw neuron.dot
says 'E = 0.2380323923'
grep -q '^net  *-0.8  *-0.1475922319$' out || fail 'no row for net'
says '∂E/∂net = -(t - o)o(1 - o)'
grep -q digraph neuron.dot
run 0 grad 'x^2 * y^3' y=1 x=2 --hessian --json --formula
says '"hessian": [[24,12],[12,2]]}'
says '"formula": {"y": "'
run 0 grad 'sum(δ^3)' 'δ=[[1,2]]' --hessian --latex
grep -q '^δ\[0,1\]  *0  *12$' out || fail 'no row of the Hessian'
says '{\delta}^{2}'
run 0 grad 'sin(log(x^2+1)/(x+exp(2*x)) + cos(x^3))^3 * tan(log(x^2+1)/(x+exp(2*x)) + cos(x^3))' x=pi/2 --formula
says '    where u1 = '
run 0 grad -x^2 x=−3 --json
says '{"value": -9, "grad": {"x": 6}}'
run 0 grad --json -- --x x=0.1
says '{"value": 0.1, "grad": {"x": 1}}'
run 0 grad 'x = 2*x; h = x; h = h*h' x=3 --json
says '"grad": {"x": 24, "x#1": 12, "h#1": 12, "h": 1}'
# shellcheck disable=SC2016 # the backquotes belong to the formula
run 0 grad '`a"b`' '`a"b`=1' --json
says '"a\"b": 1'
run 0 grad '1 + log(x)' x=-1
says 'First not finite: log(x = -1) is nan'

printf '\357\273\277# notes\r\na = x²\r\n−a\r\n' >ambiguous
run 2 grad --file ambiguous x=3
says 'line 3, column 1'
printf '\357\273\277# notes\r\na = x²\r\n\r\nE = −a\r\n' >formula
run 0 grad --file - x=3 --json <formula
json x -6
printf 'x\000+\000' >wide
run 2 grad --file wide x=1
says 'save the formula as UTF-8'
run 2 grad --file missing
says 'cannot read missing'
awk 'BEGIN { for (i = 0; i < 100000; i++) printf "(" }' >deep
run 2 grad --file deep
says 'limit of 10000'

run 2 grad '(δ)/2o' δ=1 o=2
says 'write ((δ)/2)o or (δ)/(2o)'
grep -q '^         ^$' out || fail 'the mark is misplaced'
run 2 grad 'x*y' x=1
says 'y has no value'
run 2 grad x x=1 x=2
says 'given twice'
run 2 check 'u = 2*x; u^2' --wrt u --claim '2*u' u=1
says 'the formula defines it'
run 2 grad x + 1
says 'put quotes'
run 2 grad x x=0,5
says 'decimal point'
run 2 grad 'v*v' 'v=[1,2]' --hessian
says 'sum(...)'
run 0 grad 'v*v' 'v=[1,2]' --json
says '{"value": [1,4], "jacobian": {"v": [[2,0],[0,4]]}}'
run 2 grad 'sum(v)' v:3
says 'needs a value'
run 0 grad 'norm(A x - b)^2' A:4x3 x:3 b:4 --formula --json
says '{"formula": {"A": "2(A x - b)xᵀ", "x": "2Aᵀ(A x - b)", "b": '
run 0 grad 'ax^2 + bx' --formula
says '∂/∂x = 2a x + b'
lacks value
layers='z1 = W1x; h = σ(z1); z2 = W2h; E = ½‖z2 - t‖²'
run 0 grad "$layers" W1:3x2 W2:2x3 x:2 t:2 --steps
says 'δ_h = ∂E/∂h = ∂E/∂z2 · ∂z2/∂h = W2ᵀδ_z2'
says '∂E/∂W1 = ∂E/∂z1 · ∂z1/∂W1 = δ_z1 xᵀ'
run 0 grad 'h = wx; o = wh; E = o²' w=2 x=3 --steps
says 'o = w h = 12'
says '∂E/∂w = ∂E/∂o · ∂o/∂w + ∂E/∂h · ∂h/∂w = δ_o h + δ_h x = 288'
run 0 grad 'h = wx; E = h²' --steps --latex
says '\frac{\partial E}{\partial h}'
run 2 grad x x=1 --draw x.unknown
run 2 grad

neuron='net = w*x + b; o = sigmoid(net); E = (t-o)^2/2'
run 0 check "$neuron" --wrt net --claim '-(t-o)*o*(1-o)'
says 'holds at 500 random points'
run 1 check "$neuron" --wrt net --claim '(t−o)·o·(1−o)'
says 'only by its sign'
says '∂E/∂net = -(t - o)o(1 - o)'
run 1 check "$neuron" --wrt net --claim '-(t-o)*o*(1-o)*1.000001'
says 'constant factor (1.000001 times'
run 0 check "$neuron" --wrt net --claim '-(t-o)*o*(1-o)*1.000001' --tolerance 1e-5 --points 50 --seed 7
run 1 check "$neuron" --wrt net --claim '-(t-o)*o'
lacks 'only by'
point=$(sed -n 's/^Counterexample: //p' out)
derivative=$(sed -n 's/^ *derivative = //p' out)
# shellcheck disable=SC2086 # one argument for each input
run 0 grad "$neuron" $point --json
says "\"net\": ${derivative%?}"

run 0 check 'a*x' --wrt x --claim 2 a=2
says 'Fixed: a=2'
run 0 check 'x^2' --claim 6 x=3
says 'one point'
run 1 check 'sum(v^2)' --claim 'v^2' 'v=[2,0]'
run 1 check 'dot(w,x)' --wrt w --claim '2*x' 'w=[0,0]' 'x=[0,0]'
run 0 check 'cross_entropy(z,t)' --wrt z --claim 'softmax(z)-t' 'z=[1,2,3]' 't=[0,1,0]'
run 0 check 'u = v[i]; sum(u^2)' --wrt u --claim '2*u' 'v=[1,2]' 'i=[1,1]'
run 2 check 'sqrt(-1-x^2)' --claim 1
says 'too few points'
run 2 check 'dot(w,x)' --wrt w --claim x
says 'give its shape'
run 2 check 'x*y' --claim y
says 'needs --wrt'
run 2 check 'x*y' --wrt z --claim y
run 0 check 'xy + x' --wrt x --claim 'y + 1'
says 'Read as: x y + x'
run 1 check 'xy + x' --wrt x --claim 1
run 0 check 'sin(ab)' --claim 'cos(ab)'
run 2 check 'rate*x' --wrt x --claim 'step'
says 'names are: rate x'
run 2 check 'x*y' --wrt x
run 2 check x --claim 1 --points 0
run 2 check x --claim 1 --tolerance big
run 2 check x --claim
says 'needs a value'
run 2 check x --proof 1
says 'no option --proof'

run 1 check "$neuron" --wrt net --claim '-(t-o)' --hint
says 'look at the derivative of sigmoid'
lacks '1 - o'
run 1 check "$neuron" --wrt net --claim '-(t-o)' --json
says '{"verdict": "wrong", "message": "the claim is wrong: it is missing the factor o(1 - o), the derivative of sigmoid", "mistake": "missing factor"'
run 0 check "$neuron" --claim '-∂E/∂net = (t-o)o(1-o)' --steps
says 'for the negative of the derivative'
says '∂E/∂net = ∂E/∂o · ∂o/∂net = δ_o o(1 - o)'
run 0 check 'Wx' W:3x2 x:2 --wrt x --claim "W'"
says 'other layout'
printf '# answers\r\n2x\r\n\r\nx\r\n2x +\r\n' >answers
run 2 check 'x²' --claims answers
says '4: the claim is wrong: it is off only by a constant'
says 'Of 3: 1 right, 1 wrong, 1 not marked.'
printf 'Student,Claim\nA,"max(2x, 2x)"\n"B, C",2\n' >answers.csv
run 1 check 'x²' --claims answers.csv --json --hint
says '[{"verdict": "holds", "id": "A"'
says '{"verdict": "wrong", "id": "B, C"'
lacks derivative
run 1 check --claims "$SOURCE_DIR/tests/data/homework.tsv" --points 30
says 'Of 20: 13 right, 7 wrong, 0 not marked.'

run 0 --version
says 'gradweave '
run 2
run 2 differentiate
run 0 --help
sed -n 's/^  \([a-z][a-z]*\) .*/\1/p' out >commands
[ -s commands ]
sed 's/\\-/-/g' "$SOURCE_DIR/docs/gradweave.1" >manual
while read -r command; do
    run 0 "$command" --help
    sed -n 's/^  \(--[a-z-]*\) .*/\1/p' out >options
    while read -r option; do
        grep -qF -- "$option" manual || fail "the man page lacks $command $option"
    done <options
done <commands
