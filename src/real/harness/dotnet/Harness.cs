// Runs the plan on standard input on the runtime's ThreadPool, and prints what happens.
// ../plan.rs writes the plan and ../feed.rs reads the lines. C# 9, so that .NET 5 can run it.

using System;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

static class Harness
{
    const long PulsePeriod = 100_000_000;

    public static SemaphoreSlim[] Permits;
    // Of the foreground: jobs planned or under way, those only planned, threads in one, steps begun.
    public static long Live, Planned, Running, Steps;
    // Steps under way that end by themselves: in the foreground, and in the background.
    public static readonly long[] Waits = new long[2];

    static readonly StreamWriter output = new(Console.OpenStandardOutput(), null, 1 << 16);
    static long sampleInterval, duration;

    static void Main(string[] args)
    {
        if (Environment.ProcessorCount != int.Parse(args[0]))
        {
            Console.Error.WriteLine($"The runtime sees {Environment.ProcessorCount} cores, not {args[0]}.");
            Environment.Exit(1);
        }
        var plan = new BinaryReader(new BufferedStream(Console.OpenStandardInput()));
        (sampleInterval, duration) = (plan.ReadInt64(), plan.ReadInt64());
        Permits = plan.List(_ => new SemaphoreSlim(plan.Int()));
        var workloads = plan.List(index => new Workload(index, plan));
        new Thread(() => { plan.BaseStream.ReadByte(); Environment.Exit(1); }).Start();
        using var events = new PoolEvents();
        CompileAhead();

        Clock.Start();
        Sample(0);
        Live = 1;
        foreach (var workload in workloads) workload.Open();
        EndJob();
        if (duration != Plan.Never) Clock.At(duration - 1, () => End(duration));
        Clock.At(PulsePeriod, Pulse);
        Clock.Run();
    }

    public static void Print(string word, long time, params long[] numbers) =>
        PrintLine($"{word} {time} {string.Join(' ', numbers)}");

    public static void PrintLine(string line)
    {
        lock (output) output.WriteLine(line);
    }

    public static void EndJob()
    {
        if (Interlocked.Decrement(ref Live) > 0 || duration != Plan.Never) return;
        long now = Clock.Now;
        Clock.At(now, () => End(now));
    }

    // A row shows the state just before the events of its instant, the end among them.
    static void Sample(long time)
    {
        Print("sample", time, ThreadPool.ThreadCount, Running, ThreadPool.PendingWorkItemCount, Clock.CpuTime);
        Clock.At(time + sampleInterval - 2, () => Sample(time + sampleInterval));
    }

    static void Pulse()
    {
        long now = Clock.Now, pending = ThreadPool.PendingWorkItemCount;
        Print("pulse", now, ThreadPool.ThreadCount, pending, Live - Planned, Steps, Waits[0], Waits[1]);
        Clock.PrintHost(now);
        lock (output) output.Flush();
        Clock.At(now + PulsePeriod, Pulse);
    }

    static void End(long time)
    {
        Clock.PrintHost(time);
        Print("end", time);
        // The runtime's last events are still on their way.
        Thread.Sleep(300);
        lock (output) output.Flush();
        Environment.Exit(0);
    }

    // Otherwise the first tasks would wait for the compiler.
    static void CompileAhead()
    {
        const BindingFlags All = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic
            | BindingFlags.Static | BindingFlags.Instance;
        foreach (var method in typeof(Harness).Assembly.GetTypes().SelectMany(type => type.GetMethods(All)))
        {
            if (!method.ContainsGenericParameters && method.GetMethodBody() != null)
                RuntimeHelpers.PrepareMethod(method.MethodHandle);
        }
        Print("ready", 0, 0);
        Clock.UseCpu(1);
        Clock.CpuTime = 0;
    }
}

// The runtime's own account of its pool. Events arrive on a thread outside it.
sealed class PoolEvents : EventListener
{
    const EventKeywords Threading = (EventKeywords)0x10000;

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Verbose, Threading);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        void Print(string word, params int[] fields) => Harness.PrintLine(
            $"{word} {Clock.TimeOf(e.TimeStamp)} {string.Join(' ', fields.Select(field => e.Payload[field]))}");

        switch (e.EventId)
        {
            case 50 or 51: Print("threads", 0); break; // WorkerThreadStart, Stop
            case 52 or 53: Print("standby", 0); break; // WorkerThreadRetirementStart, Stop
            case 55: Print("goal", 1, 2); break; // WorkerThreadAdjustmentAdjustment
            case 56: Print("climb", 1, 8, 9, 6, 7); break; // WorkerThreadAdjustmentStats
        }
    }
}
