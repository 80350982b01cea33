#!/usr/bin/env bash
# Run a command beside a throwaway one-node Slurm: scripts/with-slurm.sh COMMAND [ARGUMENT...]
#
# Needs root, and Debian's slurm-wlm, munge and iproute2. The cluster lives in network, mount and
# process namespaces of its own: it has only loopback, writes nothing to /etc, and dies with the
# command.
set -euo pipefail

refuse() {
    echo "error: $*" >&2
    exit 2
}

if [[ ${1-} != --inside ]]; then
    [[ $# -gt 0 ]] || refuse "give a command to run"
    foreign="this machine has a Slurm set-up that this script did not make, so it will not start one"
    [[ -z ${SLURM_CONF-}${SLURM_CONF_SERVER-} ]] || refuse "SLURM_CONF is set: $foreign"
    for config in /etc/slurm/slurm.conf /etc/slurm-llnl/slurm.conf /run/slurm/conf/slurm.conf; do
        [[ ! -e $config ]] || refuse "$config exists: $foreign"
    done
    if grep -qsx -e slurmctld -e slurmd /proc/[0-9]*/comm; then
        refuse "a Slurm daemon is running: $foreign"
    fi
    [[ $EUID -eq 0 ]] || refuse "starting Slurm needs root"
    for program in slurmctld slurmd munged ip; do
        command -v $program > /dev/null ||
            refuse "$program is missing: apt-get install slurm-wlm munge iproute2"
    done
    state=$(mktemp -d)
    trap 'rm -rf "$state"' EXIT
    unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" --inside "$state" "$@"
    exit
fi

[[ $$ -eq 1 ]] || refuse "--inside is for this script's own use"
state=$2
shift 2
chmod 755 "$state"
mkdir "$state"/{etc,controller,spool}
# Jobs lose SLURM_CONF, so the config must be at its usual path. Only this namespace sees it.
mount --bind "$state/etc" /etc/slurm
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo wants one address other than 127.0.0.1

cat > /etc/slurm/slurm.conf << CONFIG
ClusterName=singleindex
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=debug Nodes=ALL Default=YES State=UP
CONFIG

(umask 077 && head -c 128 /dev/urandom > "$state/munge.key")
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --log-file "$state/munge.log" --seed-file "$state/munge.seed"
slurmctld
slurmd

for _ in {1..30}; do
    if [[ $(sinfo --noheader --format %t) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
tail "$state"/*.log >&2
refuse "Slurm did not come up"
