// The asynchronous work that `await` and `sync_wait` steps wait for.

using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

static class Io
{
    static HttpClient client;

    // The service on this port answers after as many nanoseconds as the path says.
    public static void UseDownstream(int port) => client = new(new SocketsHttpHandler { UseProxy = false })
    {
        BaseAddress = new Uri($"http://127.0.0.1:{port}"),
        Timeout = Timeout.InfiniteTimeSpan,
    };

    public static int Millis(long time) =>
        time == Plan.Never ? Timeout.Infinite : (int)Math.Min(Math.Ceiling(time / 1e6), int.MaxValue);

    public static Task Begin(Via via, long duration)
    {
        if (via == Via.Timer) return Task.Delay(Millis(duration));
        if (via == Via.Socket) return client.GetAsync($"/{duration}");
        var done = new TaskCompletionSource();
        Clock.At(Clock.Now + duration, () => ThreadPool.UnsafeQueueUserWorkItem(it => it.SetResult(), done, preferLocal: false));
        return done.Task;
    }

    // Goes on in the thread that ends the wait, and is told whether that was in time.
    public static void Await(Task io, long timeout, Action<bool> goOn)
    {
        var timer = timeout == Plan.Never ? null : new CancellationTokenSource();
        Task first = timer == null ? io : Task.WhenAny(io, Task.Delay(Millis(timeout), timer.Token));
        first.GetAwaiter().UnsafeOnCompleted(() =>
        {
            timer?.Cancel();
            goOn(io.IsCompletedSuccessfully);
        });
    }

    // What a health check does. It also has the runtime load the code.
    public static void WarmUp()
    {
        Task.Delay(1).Wait();
        if (client != null) Begin(Via.Socket, 1_000_000).Wait();
    }
}
