# shellcheck shell=bash
# Builds, runs and checks the jobs of ./scenarios in a foreign root, $folder/root, which has Inquest in /work/inquest.
root=${folder:?}/root
work=$root/work
# The compiler, and the options for each MPI. Set them before compile_jobs.
cxx=() openmpi=() mpich=()

compile_jobs() {
  local stand_ins=tests/jobs/stand_ins programs=tests/jobs/programs out=$work/programs
  local compile=("${cxx[@]}" -g "-ffile-prefix-map=$PWD=." -std=c++20 -pthread -I. "-I$stand_ins/include"
    -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX "-Wl,--allow-shlib-undefined")
  local cuda=("$out/runtime.o" "$out/libcuda.so.1" -ldl "-Wl,-rpath,/work/programs")
  [[ -e $out/deaths && -z $(find $stand_ins $programs examples -newer "$out/deaths") ]] && return
  mkdir -p "$out"
  "${compile[@]}" -DSAMPLE_DUMP='"/dev/null"' -shared -fPIC -Wl,-Bsymbolic,-soname,libcuda.so.1 $stand_ins/driver.cpp -o "$out/libcuda.so.1"
  "${compile[@]}" -g0 -c $stand_ins/runtime.cpp -o "$out/runtime.o"
  "${compile[@]}" -x c++ examples/halo.cu -x none "${cuda[@]}" "${openmpi[@]}" -o "$out/halo"
  "${compile[@]}" -x c++ $programs/buffers.cu -x none "${cuda[@]}" "${mpich[@]}" -rdynamic -o "$out/buffers"
  "${compile[@]}" $programs/deaths.cpp "${mpich[@]}" -o "$out/deaths"
}

# choose_scenarios PLACE [NAME...]
choose_scenarios() {
  rm -rf "$work/out"
  mkdir -p "$root"/{dev,etc,proc,sys,tmp} "$work/out"
  ln -sf busybox "$root/bin/sh"
  echo 'root:x:0:0::/tmp:/bin/sh' >"$root/etc/passwd"
  echo '127.0.0.1 localhost node01' >"$root/etc/hosts"
  cp tests/cross/guest "$work"
  awk -F ' [|] ' -v OFS='\t' -v place="$1" -v names=" ${*:2} " \
    '!/^#/ && (names == "  " || index(names, " " $1 " ")) && !(NF == 6 && index(place, $6)) { $1 = $1; print }' \
    tests/cross/scenarios >"$folder/rows"
  cut -f1-3 "$folder/rows" | grep . >"$work/chosen"
}

# On this kernel, in namespaces of its own, after the commands that it is given.
run_in_root() {
  # shellcheck disable=SC2016
  unshare --map-root-user --mount --net --uts --ipc --pid --fork --kill-child bash -ec "$1"'
    mount --rbind /dev "$1/dev"
    mount --rbind /sys "$1/sys"
    mount -t proc proc "$1/proc"
    mount -t tmpfs shm "$1/dev/shm"
    mount -t tmpfs tmp "$1/tmp"
    exec chroot "$1" /work/guest' - "$root"
}

problems_of() (
  local name=$1 signature=$2 pattern=$3 inquest=$PWD/build/bin/inquest
  cd "$work/out" || exit
  compgen -G "$name/*.sqlite" >/dev/null || { echo "nothing was recorded" && exit; }
  "$inquest" analyze --format json "$name" >"$name.here"
  grep -m1 '"signature"' "$name.here" | grep -qE "\"($signature)\"" || echo "the first finding is not $signature"
  [[ $("$inquest" analyze --full "$name" | tr -s '\n ' ' ') =~ $pattern ]] || echo "the diagnosis lacks /$pattern/"
  [[ $4 != openmpi ]] || cmp -s "$name.here" "$name.json" || echo "this machine reads the record otherwise"
)

check_scenarios() {
  local name mpi signature pattern problems status=0
  while IFS=$'\t' read -r name mpi _ signature pattern _; do
    problems=$(problems_of "$name" "$signature" "$pattern" "$mpi")
    echo "$1 $name: ${problems:-ok}"
    [[ -z $problems ]] || status=1
  done <"$folder/rows"
  return $status
}
