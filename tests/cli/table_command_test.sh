#!/bin/sh
# gradweave train, predict, test, export and draw.
set -eu
export LC_ALL=C
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"

# at_least KEY LEAST: for a number in the JSON.
at_least() {
    sed -n "s/.*\"$1\": \\([^,}]*\\).*/\\1/p" out |
        awk -v least="$2" '$1 + 0 >= least { good = 1 } END { exit !good }' || fail "$1 is below $2"
}

# alike FILE FILE: the same words, and numbers within a float's rounding.
alike() {
    [ -s "$1" ] && paste -d, "$1" "$2" | awk -F, '{
        for (i = 1; i <= NF / 2; i++) {
            a = $i; b = $(i + NF / 2)
            if (NF % 2 || (a != b && (a !~ /^-?[0-9]/ || (a - b) ^ 2 > 1e-10 * (1 + a * a)))) exit 1
        }
    }' && return
    fail "$1 and $2 differ"
}

# exports MODEL TABLE: the table holds the model's number columns, then its text columns.
exports() {
    run 0 export "$1" net.c
    ${CC:-cc} -std=c99 -Wall -Wextra -Werror -pedantic -c net.c
    ${CC:-cc} -std=c99 -Wall -Wextra -Werror -O2 -Dnet_main net.c -o net -lm
    # shellcheck disable=SC2086 # one argument for each cell
    sed 1d "$2" | while read -r row; do (set -f && IFS=, && ./net $row); done >from-c
    run 0 predict "$1" "$2"
    sed 1d out >from-command
    alike from-c from-command
}

iris=$SOURCE_DIR/examples/data/iris.csv
awk 'NR == 1 || NR % 3' "$iris" >train.csv
awk 'NR == 1 || NR % 3 == 0' "$iris" >test.csv
cut -d, -f1-4 test.csv >new.csv

# The defaults, from a table to C.
run 0 train train.csv --out iris.model
says 'predict the class in species'
says 'Columns used: sepal_length, sepal_width, petal_length, petal_width'
run 0 test iris.model test.csv --json
at_least accuracy 0.94
run 0 test iris.model test.csv
says 'Confusion matrix'
exports iris.model new.csv
run 0 draw iris.model iris.dot
grep -q virginica iris.dot || fail "the drawing lacks the classes"

# Another spelling, another order of columns, standard input and other threads change nothing.
sed 's/,/;/g; s/\./,/g; 1s/^/Iris\n\n/' train.csv | run 0 train - --out again.model --threads 1
cmp iris.model again.model
run 0 predict iris.model new.csv
[ "$(wc -l <out)" = "$(wc -l <new.csv)" ] || fail "not a row for each row"
says 'species,p_setosa,p_versicolor,p_virginica'
mv out expected
awk -F, -v OFS='\t' '{ print $4, "note", $2, $3, $1 }' new.csv | run 0 predict iris.model
cmp out expected

# Prediction streams: it answers an input that never ends.
yes 5,3,1.5,0.2 | "$BUILD_DIR/gradweave" predict iris.model | head -n 20000 | tail -n 1 >out
says setosa

for options in '--optimizer sgd --activation sigmoid --hidden 8 --rate 1' '--hidden none --rate 0.1' \
    '--optimizer momentum --activation tanh --hidden 8,4' '--optimizer adamw --loss squared --decay 0.1'; do
    # shellcheck disable=SC2086 # several options
    run 0 train train.csv --epochs 120 --batch 10 --validation 0 --seed 4 --json $options
    says '"epochs": 120, "kept_epoch": 120, "steps": 1200'
    at_least accuracy 0.9
done

run 0 train train.csv --model perceptron --ignore sepal_length,2 --out line.model --plot line.svg
grep -q petal_width line-boundary.svg || fail "no boundary"
cut -d, -f3,4 new.csv >petals.csv
exports line.model petals.csv
printf 'a,b,and\n0,0,-1\n0,1,-1\n1,0,-1\n1,1,+1\n' | run 0 train - --model perceptron --out and.model
says 'it converged'
printf 'a,b\n0,1\n1,1\n' >gates.csv
exports and.model gates.csv
says '+1,'

# drawn MODEL: the weights and then the biases in the picture, as "W W B".
drawn() {
    run 0 draw "$1" drawn.dot
    {
        sed -n 's/^u[0-9_]* -> .*"> \([-+.0-9e]*\) <.*/\1/p' drawn.dot
        sed -n 's/^u[1-9][0-9_]* \[.*">\(-\{0,1\}[.0-9][-+.0-9e]*\)<\/font>.*/\1/p' drawn.dot
    } | paste -s -d ' ' >out
}

# The picture's weights are in the table's units: it reads as AND, and as the line y = 3 x + 200.
drawn and.model
awk '{ exit !(NF == 3 && $1 + $3 < 0 && $2 + $3 < 0 && $1 + $2 + $3 >= 0) }' out || fail "not AND"
awk 'BEGIN { print "x,y"; for (x = 10; x < 40; x++) print x "," 3 * x + 200 }' >line.csv
run 0 train line.csv --hidden none --rate 0.1 --epochs 500 --decay 0 --out straight.model
drawn straight.model
[ "$(cat out)" = '3 200' ] || fail "not the line"

# A number, from a text column and from a curve.
run 0 train train.csv --target petal_width --ignore sepal_length --out width.model
run 0 test width.model test.csv --json
at_least r2 0.9
cut -d, -f2,3,5 test.csv >mixed.csv
exports width.model mixed.csv
awk 'BEGIN { print "x,y"; for (x = -3; x < 3; x += 0.1) print x "," 50 + sin(x) }' >curve.csv
run 0 train curve.csv --plot curve.svg --json
at_least r2 0.99
ls curve.svg curve-fit.svg

# Further training.
run 0 train test.csv --from iris.model --epochs 3 --out later.model
! cmp -s iris.model later.model || fail "further training changed nothing"
run 2 train test.csv --from iris.model --hidden 3
says '--hidden does not apply'

# IDX.
printf '\0\0\10\3\0\0\0\4\0\0\0\1\0\0\0\2\377\0\0\377\360\1\2\360' >images
printf '\0\0\10\1\0\0\0\4\3\7\3\7' >labels
run 2 train images
says '--labels'
run 0 train images --labels labels --out images.model
run 0 test images.model images --labels labels
says '100.00%'

# Versions that are equal as numbers.
printf '%s\n' x,version 1,1.1 2,1.10 3,1.9 4,2 4,2.0 >versions.csv
run 2 train versions.csv --task classes
says 'line 3, column 2 (version): "1.10" differs from "1.1"'
run 2 train versions.csv --text version --target x
says '--exact 2'
run 0 train versions.csv --text version --loose version --epochs 1
says '(3 classes)'
run 0 train versions.csv --text version --exact version --rate 0.03 --epochs 300 --out versions.model
says 'Classes: 1.1, 1.10, 1.9, 2'
run 0 test versions.model versions.csv
says '100.00%'
printf '%s\n' x,version 3,1.90 >later.csv
run 2 test versions.model later.csv
says "\"1.90\" differs from the model's label \"1.9\""

# Users' text stays text.
printf '%s\n' '"*/ x??/",y' '1,"a,""b"" \ é"' '2,=1+1' >odd.csv
run 0 train odd.csv --out odd.model
run 0 predict odd.model odd.csv
says '"a,""b"" \ é",'
says "'=1+1,"
run 0 export odd.model odd.c --name Odd
${CC:-cc} -std=c99 -Wall -Wextra -Werror -DOdd_main odd.c -o odd -lm
./odd 1 >out
says 'a,"b" \ é,'

# Case can be meaning. The reading that is chosen is saved with the model.
printf 'x,gene\n1,AA\n2,Aa\n3,aa\n1,AA\n1,AA\n4,bb\n' >genes.csv
run 2 train genes.csv
says 'line 3, column 2 (gene): "Aa" differs from "AA" only in case, spaces or zeros'
says 'give --exact 2 to keep them apart, or --loose 2'
run 0 train genes.csv --exact gene --out genes.model
run 0 test genes.model genes.csv --json
says '"classes": ["AA", "Aa", "aa", "bb"]'
run 0 train genes.csv --loose 2 --out genes.model
says 'count as one in: gene'
run 0 test genes.model genes.csv --json
says '"classes": ["AA", "bb"]'

# The header that pandas writes. Advice names the column when its number is another's name.
sed '1s/.*/0,1,2,3,label/' train.csv >pandas.csv
run 0 train pandas.csv --epochs 1
says 'predict the class in label (3 classes)'
sed '3s/^[^,]*/oops/' pandas.csv | run 2 train -
says 'give --text 0;'

# Gaps.
sed '5s/^[^,]*//' train.csv >gap.csv
run 2 test iris.model gap.csv
says 'gap.csv, line 5, column 1 (sepal_length): the value is missing'
run 0 test iris.model gap.csv --fill
says 'Filled 1 gap'
run 0 train gap.csv --ignore 2,3 --epochs 1 --plot gap.svg
grep -q sepal_length gap-boundary.svg || fail "no boundary"

# Nothing is lost.
ln -s train.csv link.csv
cp train.csv train.copy
run 2 train train.csv --out link.csv
says 'also an input'
run 2 train - --out link.csv <train.csv
run 2 export iris.model ./iris.model
run 2 train curve.csv --optimizer sgd --rate 1000 --out iris.model
says diverged
(trap '' XFSZ && ulimit -f 2 && run 2 train train.csv --epochs 1 --out iris.model)
says 'cannot write'
cmp train.csv train.copy
cmp iris.model again.model
for options in '--hidden 3,' '--hidden -1' '--rate 0' '--validation 1' '--plot loss.png' '--target z' \
    '--activation sign' '--model perceptron --batch 2' '--target 1 --loss cross-entropy' '--header maybe'; do
    # shellcheck disable=SC2086 # an option and its value
    run 2 train train.csv $options
done

# Damaged files, and a file of format 1.
head -c 2000 iris.model >short.model
run 2 predict short.model new.csv
says truncated
run 2 predict new.csv iris.model
says 'not a safetensors file'
run 0 predict "$SOURCE_DIR/tests/data/format-1.safetensors" mixed.csv
sed -n '2p; 20p; 40p' out >found
printf '%s\n' 0.2012499 1.44819498 2.10377778 >expected
alike found expected
sed 's/setosa/Se TOSA/' mixed.csv | run 0 predict "$SOURCE_DIR/tests/data/format-1.safetensors"

# Small files that declare huge sizes. Sanitizers cannot run under a limit.
case ${CFLAGS:-} in *-fsanitize*) exit 0 ;; esac
printf '\0\0\10\3\177\377\377\377\0\0\1\0\0\0\1\0x' >huge-images
printf '\0\0\360\5\0\0\0\0{}' >huge-header
printf '\120\0\0\0\0\0\0\0%-80s' \
    '{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}' >huge-tensor
# shellcheck disable=SC3045 # dash, bash and BusyBox have -v
ulimit -v 60000
run 2 train huge-images
says truncated
for file in huge-header huge-tensor; do
    run 2 predict $file new.csv
    says truncated
done
