#!/bin/sh
# Tell Snakemake whether the Slurm job $1 is running, or has ended in success or failure.
# A job that squeue does not know has ended. Snakemake then judges it by its output.

if ! answer=$(squeue --noheader --states=all --format=%T --jobs="${1%%;*}" 2>&1); then
    case $answer in
        *"Invalid job id"*) echo success ;;
        *) echo running ;; # the controller does not answer, so ask again
    esac
    exit
fi
case $answer in
    "" | *COMPLETED*) echo success ;;
    *PENDING* | *CONFIGURING* | *RUNNING* | *COMPLETING* | *SUSPENDED* | *STOPPED*) echo running ;;
    *REQUEUE* | *RESIZING* | *RESV_DEL_HOLD* | *SIGNALING* | *STAGE_OUT*) echo running ;;
    *) echo failed ;;
esac
