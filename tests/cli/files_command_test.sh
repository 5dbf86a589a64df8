#!/bin/sh
# What the command does to files. Each case is a function; arguments choose among them.
set -eu
export LC_ALL=C
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"

gradweave=$BUILD_DIR/gradweave
cp "$SOURCE_DIR/examples/data/iris.csv" iris.csv
run 0 train iris.csv --epochs 1 --out good.model
run 0 export good.model good.c --name net

# stop SIGNAL STATUS OPTION...: stops a run that would go on for hours.
stop() {
    signal=$1 wanted=$2
    shift 2
    : >out
    "$gradweave" train iris.csv --epochs 1000000000 "$@" >out 2>&1 &
    until grep -q 'epoch 100/' out || ! kill -0 $!; do sleep 0.1; done
    kill "-$signal" $!
    status=0
    wait $! || status=$?
    [ "$status" = "$wanted" ] || fail "status $status after SIG$signal"
}

an_interrupted_run_replaces_nothing() {
    stop INT 130 --out run.model --plot run.svg
    says 'Saved the model: run.model'
    cp good.model run.model
    cp run.svg first.svg
    stop INT 130 --out run.model --plot run.svg --seed 1
    says 'saved the model so far: run-interrupted.model'
    stop TERM 143 --out run.model --json
    says 'run-interrupted-2.model'
    cmp good.model run.model
    cmp first.svg run.svg
    grep -q '<svg' run-interrupted.svg
    run 0 test run-interrupted.model iris.csv
    grep -Eq 'Accuracy: (9|100)' out || fail "the model so far was not kept"
}

# spares FILE COPY ARGUMENT...: the command refuses to write COPY, a copy of FILE.
spares() {
    original=$1 copy=$2
    shift 2
    cp "$original" "$copy"
    run 2 "$@"
    says 'will not be overwritten'
    lacks 'epoch 1'
    cmp "$original" "$copy"
    rm "$copy"
}

another_kind_of_file_is_spared() {
    echo 'int main(void) { return 0; }' >own.c
    echo 'Models have the key "gradweave_format": see the manual.' >notes
    printf '\2\0\0\0\0\0\0\0{}' >tensors
    for file in iris.csv good.c notes tensors; do spares $file other train iris.csv --out other; done
    for file in good.model own.c; do spares $file other.c export good.model other.c; done
    spares own.c beside.h export good.model beside.c
    spares good.model other.onnx export good.model other.onnx
    for name in a.png a.svg a.pdf a.dot a.GV; do spares good.model $name draw good.model $name; done
    spares iris.csv a.dot grad x x=1 --draw a.dot
    echo 'x^2' >formula
    spares formula a.dot grad --file a.dot x=1 --draw a.dot
    spares iris.csv a.svg train iris.csv --plot a.svg
    spares iris.csv a-boundary.svg train iris.csv --ignore 1,2 --plot a.svg
}

the_same_kind_of_file_is_replaced() {
    head -c 2000 good.model >same.model
    : >same.c
    for epochs in 2 1; do
        run 0 train iris.csv --epochs $epochs --out same.model --plot same.svg
        run 0 export same.model same.c --name net
        run 0 export same.model same.onnx
        run 0 draw same.model same.dot
    done
    cmp good.model same.model
    cmp good.c same.c
    cmp good.h same.h
    "$gradweave" export good.model - --onnx | cmp - same.onnx
}

standard_output_appends() {
    for name in /dev/stdout - /dev/fd/3; do
        echo before >log
        "$gradweave" export good.model $name --name net >>log 3>&1
        echo before | cat - good.c | cmp - log
    done
    [ ! -e ./- ] || fail "a file is named -"
}

a_model_goes_through_a_pipe() {
    run 0 predict good.model iris.csv
    mv out expected
    for name in /dev/stdout -; do
        "$gradweave" train iris.csv --epochs 1 --out $name 2>said | run 0 predict - iris.csv
        cmp out expected
        grep -q Accuracy said || fail "the summary is lost"
    done
    mkfifo fifo
    cat fifo >piped.model &
    run 0 train iris.csv --epochs 1 --out fifo
    wait $!
    cmp good.model piped.model
    run 0 train iris.csv --from - --epochs 1 <good.model
    run 2 predict - <good.model
    says 'only one input'
}

a_closed_pipe_does_not_lose_the_run() {
    "$gradweave" train iris.csv --epochs 2000 --out late.model 2>&1 | head -n 1 >out
    run 0 test late.model iris.csv
}

an_unwritable_place_is_found_before_training() {
    ln -s no/such/folder dangling
    for name in no/such/folder dangling iris.csv/model new/ . "$(printf '%0300d' 0)"; do
        run 2 train iris.csv --out "$name"
        says 'cannot write'
        lacks 'epoch 1'
    done
    # The file itself can be written. Root can write anywhere, so it runs as someone else.
    mkdir locked
    cp good.model locked/model
    chmod a+rx . && chmod a+r iris.csv && chmod 666 locked/model && chmod 555 locked
    become=
    [ "$(id -u)" != 0 ] || become='setpriv --reuid=4321 --regid=4321 --clear-groups'
    if $become "$gradweave" --version >out 2>&1; then
        $become "$gradweave" train iris.csv --epochs 1 --out locked/model >out 2>&1 || :
        says 'cannot write'
        lacks 'epoch 1'
    else
        echo "SKIP: the command cannot run as another user"
    fi
    chmod 755 locked
}

a_replacement_is_private_and_synced() {
    strace -o calls true 2>out || { echo "SKIP: no strace" && return; }
    cp good.c private.c
    cp good.h private.h
    chmod 600 private.c private.h
    ASAN_OPTIONS=detect_leaks=0 strace -f -o out "$gradweave" export good.model private.c
    grep -q '\.tmp", .*O_CREAT.*, 0600)' out || fail "the new file is not private"
    ! grep -q '\.tmp", .*O_CREAT.*, 0666)' out || fail "others can open the new file"
    sed -n '/rename.*private\.c/,$p' out | grep -q fsync || fail "the folder is not synced"
}

[ $# != 0 ] || set -- an_interrupted_run_replaces_nothing another_kind_of_file_is_spared \
    the_same_kind_of_file_is_replaced standard_output_appends a_model_goes_through_a_pipe \
    a_closed_pipe_does_not_lose_the_run an_unwritable_place_is_found_before_training \
    a_replacement_is_private_and_synced
for case; do
    echo "$case"
    $case
done
