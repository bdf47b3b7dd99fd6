// The plan: programs, and every task's arrival and durations. ../plan.rs gives the layout.

using System;
using System.IO;
using System.Linq;

static class Plan
{
    public const long Never = long.MaxValue;

    public static int Int(this BinaryReader plan) => (int)plan.ReadInt64();

    public static T[] List<T>(this BinaryReader plan, Func<int, T> read) =>
        Enumerable.Range(0, plan.Int()).Select(read).ToArray();
}

enum Kind { Cpu, Block, Await, SyncWait, Fork, Acquire, Release, End }

sealed class Op
{
    public readonly Kind Kind;
    // Operand is a fork's children or a resource. Needed is how many children complete the join.
    public readonly int After, Slot, ChildWidth, Operand, Needed;
    public readonly bool Blocks;
    public readonly long Timeout;
    readonly (long Start, long Until, double Factor)[] slowdowns;

    public Op(BinaryReader plan)
    {
        (Kind, After, Slot, ChildWidth) = ((Kind)plan.Int(), plan.Int(), plan.Int(), plan.Int());
        (Operand, Needed, Blocks, Timeout) = (plan.Int(), plan.Int(), plan.Int() != 0, plan.ReadInt64());
        slowdowns = plan.List(_ => (plan.ReadInt64(), plan.ReadInt64(), plan.ReadDouble()));
    }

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
    public readonly int Index, Attempts, AttemptWidth, Users, Tasks;
    public readonly bool Background, Cancels;
    public readonly long Start, Until, Timeout;
    public readonly Op[] Ops;
    // For each task a time, then for each attempt whether it fails, its backoff and its durations.
    public readonly long[] Data;

    public Workload(int index, BinaryReader plan)
    {
        (Index, Background) = (index, plan.Int() != 0);
        plan.Int(); // The priority, which this pool has no use for.
        (Start, Until) = (plan.ReadInt64(), plan.ReadInt64());
        (Timeout, Cancels, Attempts, AttemptWidth) = (plan.ReadInt64(), plan.Int() != 0, plan.Int(), 2 + plan.Int());
        Ops = plan.List(_ => new Op(plan));
        (Users, Tasks) = (plan.Int(), plan.Int());
        Data = new long[Offset(Tasks)];
        for (int i = 0; i < Data.Length; i++) Data[i] = plan.ReadInt64();
    }

    public int Offset(int task) => task * (1 + Attempts * AttemptWidth);

    public void Open()
    {
        if (Users == 0) PlanArrival(0);
        for (int user = 0; user < Users; user++) PlanTurn(user * (Tasks / Users), Start);
    }

    public void PlanArrival(int task)
    {
        if (task < Tasks) new Attempt(this, task).SubmitAt(Data[Offset(task)]);
    }

    // A user who has had all their turns starts over.
    public void ComeBack(int task)
    {
        int turns = Tasks / Users;
        PlanTurn(task - task % turns + (task + 1) % turns, Clock.Now + Data[Offset(task)]);
    }

    void PlanTurn(int task, long due)
    {
        if (due < Until) new Attempt(this, task).SubmitAt(due);
    }
}
