// The plan: programs, and every task's arrival and durations. ../plan.rs lists the records.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;

sealed class Plan
{
    public const int Version = 2;
    public const long Never = long.MaxValue;

    public long SampleInterval, Duration;
    public readonly List<SemaphoreSlim> Permits = new();
    public readonly List<Workload> Workloads = new();

    public static Plan ReadOrExit(TextReader input)
    {
        var plan = new Plan();
        for (int line = 1; ; line++)
        {
            try
            {
                var record = new PlanRecord(input.ReadLine() ?? throw new FormatException("the record `end` is missing"));
                if (line == 1) CheckVersion(record);
                else plan.Add(record);
                record.Finish();
                if (record.Name == "end") return plan;
            }
            catch (FormatException error)
            {
                Console.Error.WriteLine($"line {line} of the plan: {error.Message}");
                Environment.Exit(2);
            }
        }
    }

    static void CheckVersion(PlanRecord record)
    {
        if (record.Name != "plan") throw new FormatException($"the first record must be `plan version={Version}`");
        int version = record.Int("version");
        if (version != Version) throw new FormatException($"unknown version {version}: this harness reads version {Version}");
    }

    void Add(PlanRecord record)
    {
        T Last<T>(List<T> items, string name) =>
            items.Count > 0 ? items[^1] : throw new FormatException($"`{record.Name}` comes before any `{name}`");
        Workload Current() => Last(Workloads, "workload");

        switch (record.Name)
        {
            case "run": (SampleInterval, Duration) = (record.Time("sample_interval"), record.Time("duration")); break;
            case "resource": Permits.Add(new SemaphoreSlim(record.Int("capacity"))); break;
            case "workload": Workloads.Add(new Workload(Workloads.Count, record)); break;
            case "op": Current().Ops.Add(new Op(Current().Ops.Count, record)); break;
            case "slowdown": Last(Current().Ops, "op").AddSlowdown(record); break;
            case "tasks": Current().SetTasks(record); break;
            case "draws": Current().AddDraws(record); break;
            case "end":
                if (SampleInterval == 0) throw new FormatException("the record `run` is missing");
                if (Workloads.Any(workload => workload.LacksDraws)) throw new FormatException("too few draws for the tasks");
                break;
            default: throw new FormatException($"unknown record `{record.Name}`");
        }
    }
}

enum Kind { Cpu, Block, Await, SyncWait, Fork, Acquire, Release, End }

enum Wait { Await, Block, SyncWait, AwaitChildren, BlockOnChildren }

enum Via { Queue, Socket, Timer }

sealed class Op
{
    public readonly Kind Kind;
    // Needed is how many children complete the join.
    public readonly int After, Slot, Children, ChildDurations, Needed, Resource;
    public readonly Wait Wait;
    public readonly Via Via;
    public readonly bool Inlines;
    public readonly long Timeout;
    readonly List<(long Start, long Until, double Factor)> slowdowns = new();

    public Op(int position, PlanRecord record)
    {
        (Kind, After) = (record.Choice<Kind>("kind"), position + 1);
        switch (Kind)
        {
            case Kind.Cpu or Kind.Block or Kind.Await or Kind.SyncWait:
                (Slot, Via, Timeout) = (record.Int("slot"), record.Choice<Via>("via"), record.Time("timeout"));
                break;
            case Kind.Fork:
                (Children, Needed) = (record.Int("children"), record.Int("needed"));
                (Slot, ChildDurations) = (record.Int("slot"), record.Int("child_durations"));
                (Inlines, Timeout, _) = (record.Flag("inlines"), record.Time("timeout"), record.Int("enters"));
                (Wait, After) = (record.Choice<Wait>("wait"), record.Int("after"));
                break;
            case Kind.Acquire:
                (Resource, Timeout) = (record.Int("resource"), record.Time("timeout"));
                (Wait, After) = (record.Choice<Wait>("wait"), record.Int("after"));
                break;
            case Kind.Release:
                Resource = record.Int("resource");
                break;
        }
    }

    public void AddSlowdown(PlanRecord record) =>
        slowdowns.Add((record.Time("start"), record.Time("until"), record.Double("factor")));

    public long Slowed(long duration)
    {
        foreach (var (start, until, factor) in slowdowns)
        {
            if (start <= Clock.Now && Clock.Now < until) duration = (long)Math.Min(duration * factor, Plan.Never / 4);
        }
        return duration;
    }
}

sealed class Workload
{
    public readonly int Index, Attempts, AttemptWidth;
    public readonly bool Background, Served, Cancels;
    public readonly long Start, Ramp, Until, Timeout;
    public readonly List<Op> Ops = new();
    public int Users, Tasks;
    // For each task a time, then for each attempt whether it fails, its backoff and its durations.
    public long[] Draws = Array.Empty<long>();
    int drawsRead;

    public Workload(int index, PlanRecord record)
    {
        (Index, Background, Served) = (index, record.Flag("background"), record.Flag("served"));
        _ = (record.Int("pool"), record.Int("priority")); // There is one pool, and it has no priorities.
        (Start, Ramp, Until) = (record.Time("start"), record.Time("ramp"), record.Time("until"));
        (Timeout, Cancels) = (record.Time("timeout"), record.Flag("cancels"));
        (Attempts, AttemptWidth) = (record.Int("attempts"), 2 + record.Int("durations"));
    }

    public bool LacksDraws => drawsRead < Draws.Length;

    public void SetTasks(PlanRecord record)
    {
        (Tasks, Users) = (record.Int("count"), record.Int("users"));
        Draws = new long[Offset(Tasks)];
    }

    public void AddDraws(PlanRecord record)
    {
        List<long> values = record.Longs("values");
        if (values.Count > Draws.Length - drawsRead) throw new FormatException("too many draws for the tasks");
        values.CopyTo(Draws, drawsRead);
        drawsRead += values.Count;
    }

    public int Offset(int task) => task * (1 + Attempts * AttemptWidth);

    public void Open()
    {
        if (Users == 0) PlanArrival(0);
        for (int user = 0; user < Users; user++) PlanTurn(user * (Tasks / Users), Start + Ramp / Users * user);
    }

    public void PlanArrival(int task)
    {
        if (task < Tasks) new Attempt(this, task).SubmitAt(Draws[Offset(task)]);
    }

    // A user who has had all their turns starts over.
    public void ComeBack(int task)
    {
        int turns = Tasks / Users;
        PlanTurn(task - task % turns + (task + 1) % turns, Clock.Now + Draws[Offset(task)]);
    }

    void PlanTurn(int task, long due)
    {
        if (due < Until) new Attempt(this, task).SubmitAt(due);
    }
}
