// Raises the minimum of .NET's thread pool while the pool starves, and lowers it afterwards.
// Copy this file into your project, and call it once at start-up. It needs .NET 5 or later, and nothing else.
//
//     using var governor = new ThreadPoolGovernor(ceiling: 500);
//
// It is part of threadpool-sim, under the MIT licence. docs/advice.md says what to know before you deploy it.

#nullable enable

using System;
using System.Diagnostics;
using System.IO;
using System.Threading;

public sealed class ThreadPoolGovernor : IDisposable
{
    // src/runtimes/dotnet/governor.rs models this rule. Change both together.
    static readonly TimeSpan Period = TimeSpan.FromMilliseconds(100);
    // One look can catch a queue that is about to clear.
    const int StarvedLooks = 2;
    // Busier cores have no use for more threads.
    const double BusyCores = 0.7;
    // The minimum rises to this many times the busy threads, which doubles the pool in 0.3 s.
    const double Growth = 1.25;
    // After so many looks without starvation, it falls to this many times the most that were busy.
    const int CalmLooks = 100;
    const double Headroom = 1.5;

    readonly int ceiling;
    readonly Action<string> log, warn;
    readonly Thread thread;
    readonly ManualResetEventSlim stop = new();
    int floor, starvedLooks, calmLooks, mostBusy;

    /// <param name="ceiling">The highest minimum that it will set.</param>
    /// <param name="log">Hears of each change, and of why it can do nothing. By default, only the latter is written, to standard error.</param>
    public ThreadPoolGovernor(int ceiling = 500, Action<string>? log = null)
    {
        ThreadPool.GetMinThreads(out floor, out _);
        this.ceiling = ceiling;
        this.log = Harmless(log ?? (_ => { }));
        warn = Harmless(log ?? Console.Error.WriteLine);
        // Only the Windows thread pool reports no minimum.
        IsLocked = floor == 0;
        if (IsLocked) warn(
            "ThreadPoolGovernor can do nothing: this process uses the Windows thread pool, as Native AOT does by default, and "
            + "that has no minimum. Put <UseWindowsThreadPool>false</UseWindowsThreadPool> in the project file.");
        else if (ceiling <= floor) warn($"ThreadPoolGovernor can do nothing: its ceiling of {ceiling} is not above the pool's minimum of {floor}.");
        // A trial of a higher minimum would leave the pool a thread larger, so it tries a lower one.
        Set(Math.Max(1, floor - 1));
        Set(floor);
        // A thread of its own, since a timer of the pool's would starve with the rest.
        thread = new Thread(Watch) { IsBackground = true, Name = nameof(ThreadPoolGovernor) };
        thread.Start();
    }

    /// <summary>Whether the minimum cannot be changed, so that the governor does nothing.</summary>
    public bool IsLocked { get; private set; }

    /// <summary>The minimum that it has last set.</summary>
    public int Minimum { get; private set; }

    /// <summary>Stops, and restores the minimum that it found, or that other code has set since.</summary>
    public void Dispose()
    {
        stop.Set();
        thread.Join();
        AdoptOthersMinimum();
        Set(floor);
    }

    // An exception on the governor's thread would end the process, just when the service is in trouble.
    static Action<string> Harmless(Action<string> write) => text =>
    {
        try { write(text); } catch (Exception) { }
    };

    // Whoever else sets the minimum means it as a floor.
    void AdoptOthersMinimum()
    {
        ThreadPool.GetMinThreads(out int actual, out _);
        if (actual != Minimum) floor = Minimum = actual;
    }

    void Watch()
    {
        using var process = Process.GetCurrentProcess();
        double cores = Math.Min(Environment.ProcessorCount, CpuLimit());
        var clock = Stopwatch.StartNew();
        var (then, usedThen) = (clock.Elapsed, process.TotalProcessorTime);
        while (!IsLocked && !stop.Wait(Period))
        {
            var (now, used) = (clock.Elapsed, process.TotalProcessorTime);
            Look((used - usedThen) / (now - then) / cores);
            (then, usedThen) = (now, used);
        }
    }

    // The runtime rounds a container's limit up, so a process at a limit of half a core would look half idle.
    static double CpuLimit()
    {
        static string Read(string name)
        {
            try { return File.ReadAllText("/sys/fs/cgroup/" + name); } catch (Exception) { return ""; }
        }
        // The quota and its period, from cgroup v2 or v1. Without a limit, the quota is "max" or -1.
        string[] words = $"{Read("cpu.max")} {Read("cpu/cpu.cfs_quota_us")} {Read("cpu/cpu.cfs_period_us")}"
            .Split(new[] { ' ', '\n' }, StringSplitOptions.RemoveEmptyEntries);
        return words.Length >= 2 && ulong.TryParse(words[0], out ulong quota) && ulong.TryParse(words[1], out ulong period)
            ? (double)quota / period
            : double.PositiveInfinity;
    }

    void Look(double cpuLoad)
    {
        AdoptOthersMinimum();
        ThreadPool.GetMaxThreads(out int most, out _);
        ThreadPool.GetAvailableThreads(out int available, out _);
        int busy = most - available;
        bool starves = ThreadPool.PendingWorkItemCount > 0 && busy >= Minimum && cpuLoad < BusyCores;
        starvedLooks = starves ? starvedLooks + 1 : 0;
        (calmLooks, mostBusy) = (calmLooks + 1, Math.Max(mostBusy, busy));
        if (starvedLooks >= StarvedLooks)
        {
            Change(Math.Min(Math.Max(floor, ceiling), (int)(Growth * busy) + 1), "work waits while the cores are idle");
        }
        else if (calmLooks >= CalmLooks)
        {
            Change(Math.Clamp((int)(Headroom * mostBusy), Math.Min(floor, Minimum), Minimum), "the pool has been calm");
        }
    }

    void Change(int minimum, string why)
    {
        (calmLooks, mostBusy) = (0, 0);
        int before = Minimum;
        if (minimum != before && Set(minimum) && Minimum != before) log($"The thread pool's minimum is now {Minimum}: {why}.");
    }

    bool Set(int minimum)
    {
        if (IsLocked) return false;
        ThreadPool.GetMinThreads(out _, out int io);
        ThreadPool.GetMaxThreads(out int most, out _);
        minimum = Math.Min(minimum, most);
        bool accepted = ThreadPool.SetMinThreads(minimum, io);
        ThreadPool.GetMinThreads(out int actual, out _);
        // .NET 6 claims success for a locked minimum, so only reading it back tells.
        (Minimum, IsLocked) = (actual, !accepted || actual != minimum);
        if (IsLocked) warn(
            "ThreadPoolGovernor can do nothing: configuration has locked the pool's minimum. Remove ThreadPoolMinThreads "
            + "from the project, System.Threading.ThreadPool.MinThreads from runtimeconfig.json, and any "
            + "ThreadPool_ForceMinWorkerThreads variable. Call ThreadPool.SetMinThreads before the governor instead.");
        return !IsLocked;
    }
}
