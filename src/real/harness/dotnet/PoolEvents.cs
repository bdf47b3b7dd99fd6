// The runtime's own account of its pool. Events arrive on a thread outside it.

using System;
using System.Diagnostics.Tracing;
using System.Globalization;

sealed class PoolEvents : EventListener
{
    const EventKeywords Threading = (EventKeywords)0x10000;

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Verbose, Threading);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        FeedRecord Record(string name) => new(name, Clock.TimeOf(e.TimeStamp));
        string Payload(int place) => Convert.ToString(e.Payload[place], CultureInfo.InvariantCulture);

        switch (e.EventId)
        {
            case 50 or 51: // WorkerThreadStart, Stop
                Record("threads").With("count", Payload(0)).Print();
                break;
            case 52 or 53: // WorkerThreadRetirementStart, Stop
                Record("standby").With("count", Payload(0)).Print();
                break;
            case 55: // WorkerThreadAdjustmentAdjustment
                Record("goal").With("threads", Payload(1)).With("reason", Reason(Convert.ToInt32(e.Payload[2]))).Print();
                break;
            case 56: // WorkerThreadAdjustmentStats
                Record("climb").With("throughput", Payload(1)).With("control", Payload(8))
                    .With("wave_magnitude", Payload(9)).With("slope", Payload(6)).With("confidence", Payload(7)).Print();
                break;
        }
    }

    static string Reason(int code) =>
        code switch { 6 => "starvation", 7 => "idle", 8 => "blocking", _ => "hill_climbing" };
}
