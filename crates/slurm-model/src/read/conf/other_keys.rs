//! The keys of `slurm.conf` that the model does not read: those that matter, and those that do not.

use super::lines::Entries;
use crate::read::ReadError;
use crate::read::unmodelled::Unmodelled;
use crate::read::values::is_one_of;

/// The keys of one kind of line. A name that ends in `*` stands for all that start so.
pub(super) struct Keys {
    of: &'static str,
    affect_scheduling: &'static str,
    harmless: &'static str,
}

pub(super) const GLOBAL: Keys = Keys {
    of: "slurm.conf",
    affect_scheduling: "BurstBufferType CliFilterPlugins CompleteWait DefCpuPerGPU DefMemPerGPU \
        DependencyParameters Epilog EpilogSlurmctld FederationParameters JobSubmitPlugins Licenses \
        MaxJobCount MaxMemPerCPU MaxMemPerNode MCSPlugin NodeFeaturesPlugins PowerPlugin \
        PowerParameters Preempt* PriorityParameters PrioritySiteFactor* PriorityUsageResetPeriod \
        Prolog PrologSlurmctld RequeueExit RequeueExitHold ResvOverRun TopologyParam TopologyPlugin",
    harmless: "AccountingStor* AcctGather* AllowSpecResourcesUsage Auth* Backup* BatchStartTimeout \
        Bcast* BurstBufferParameters CacheGroups Certgen* Certmgr* CheckpointType ChosLoc \
        CliFilterParameters ClusterName CommunicationParameters ControlAddr ControlMachine \
        CoreSpecPlugin CpuFreq* CredType CryptoType DataParserParameters DebugFlags DefaultStorage* \
        DefRuntimePlugin DisableRootJobs EioTimeout EnforcePartLimits EpilogMsgTime EpilogTimeout \
        ExtSensors* FastSchedule FirstJobId GetEnvTimeout GpuFreqDef GresTypes GroupUpdate* \
        HashPlugin HealthCheck* HttpParserType InactiveLimit InteractiveStepOptions JobAcctGather* \
        JobCheckpointDir JobComp* JobContainerType JobCredential* JobFileAppend KeepAliveTime \
        KillOnBadExit KillWait Launch* Layouts LicenseParameters LogTimeFormat Mail* MaxArraySize \
        MaxBatchRequeue MaxDBDMsgs MaxJobId MaxNodeCount MaxStepCount MaxTasksPerNode MCSParameters \
        MemLimitEnforce MessageTimeout Metrics* MinJobAge Mpi* MsgAggregationParams NamespaceType \
        PluginDir PlugStackConfig PrEp* PrivateData ProctrackType PrologEpilogTimeout PrologFlags \
        PrologTimeout Propagate* RebootProgram ReconfigFlags ResumeFailProgram ResumeRate \
        ResvEpilog ResvProlog ReturnToService RoutePlugin SallocDefaultCommand SbcastParameters \
        SchedulerAuth SchedulerPort SchedulerRootFilter SchedulerTimeSlice ScronParameters \
        Serializer* Slurmctld* Slurmd* Slurmrestd* SlurmSchedLog* SlurmstepdParameters SlurmUser \
        Srun* StateSaveLocation SuspendExcStates SuspendRate Switch* Task* TCPTimeout TLS* TmpFS \
        TrackWCKey TreeWidth UnkillableStep* UrlParserType UsePAM VSizeFactor WaitTime X11Parameters",
};

pub(super) const NODE: Keys = Keys {
    of: "a node",
    affect_scheduling: "RestrictedCoresPerGPU SuspendTime Topology TRESWeights",
    harmless: "BcastAddr CpuBind GresConf NodeAddr NodeHostname Parameters Port Reason TmpDisk",
};

pub(super) const PARTITION: Keys = Keys {
    of: "a partition",
    affect_scheduling: "AllowGroups Alternate DefCpuPerGPU DefMemPerGPU Exclusive ExclusiveTopo \
        ExclusiveUser GraceTime MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode OverTimeLimit \
        PowerDownOnIdle PreemptMode ReqResv ResumeTimeout SelectTypeParameters SuspendTimeout Topology",
    harmless: "AllocNodes CpuBind DisableRootJobs Hidden RootOnly",
};

/// The values with which a setting does nothing.
const OFF: &str = "0 NO OFF NONE ALL UNLIMITED preempt/none topology/none topology/default \
                   topology/flat mcs/none site_factor/none power/none burst_buffer/none";

impl Keys {
    /// Names the `entries` that matter, and refuses one that Slurm would not know.
    pub(super) fn sort(
        &self,
        entries: Entries,
        unmodelled: &mut Unmodelled,
    ) -> Result<(), ReadError> {
        for entry in entries.0 {
            if is_among(&entry.key, self.affect_scheduling) {
                if !entry.value.is_empty() && !is_one_of(&entry.value, OFF) {
                    unmodelled.add(match self.of {
                        "slurm.conf" => entry.shown(),
                        of => format!("{of}'s {}", entry.key),
                    });
                }
            } else if !is_among(&entry.key, self.harmless) {
                return Err(entry.error(&format!("is not a setting of {}", self.of)));
            }
        }
        Ok(())
    }
}

fn is_among(key: &str, names: &str) -> bool {
    names
        .split_whitespace()
        .any(|name| match name.strip_suffix('*') {
            Some(start) => {
                (key.get(..start.len())).is_some_and(|own| own.eq_ignore_ascii_case(start))
            }
            None => name.eq_ignore_ascii_case(key),
        })
}
