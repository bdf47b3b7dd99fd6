// The records that come in and go out. ../record.rs gives their form.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using static System.Globalization.CultureInfo;

// One line of the plan. Each field is taken once, and Finish refuses the rest.
sealed class PlanRecord
{
    // A number of this many digits that is too large for a long wraps to below zero.
    const int MostDigits = 19;

    public readonly string Name;
    readonly Dictionary<string, string> fields = new();

    public PlanRecord(string line)
    {
        string[] words = line.Split(' ');
        Name = words[0];
        foreach (string word in words.Skip(1))
        {
            string[] parts = word.Split('=', 2);
            if (parts.Length < 2) throw new FormatException($"`{word}` is not of the form field=value");
            if (!fields.TryAdd(parts[0], parts[1])) throw new FormatException($"repeated field `{parts[0]}`");
        }
    }

    public int Int(string field) => Take(field, text => int.Parse(text, InvariantCulture));

    public double Double(string field) => Take(field, text => double.Parse(text, InvariantCulture));

    public bool Flag(string field) => Take(field, bool.Parse);

    public long Time(string field) =>
        Take(field, text => text == "never" ? Plan.Never : long.Parse(text, InvariantCulture));

    // Numbers from 0 up, between commas. By hand, since Split and Parse take seconds over a large plan.
    public List<long> Longs(string field)
    {
        var numbers = new List<long>();
        var (number, digits) = (0L, 0);
        foreach (char c in Take(field, text => text) + ",")
        {
            if (c is >= '0' and <= '9')
            {
                (number, digits) = (10 * number + (c - '0'), digits + 1);
            }
            else if (c == ',' && digits is > 0 and <= MostDigits && number >= 0)
            {
                numbers.Add(number);
                (number, digits) = (0, 0);
            }
            else
            {
                throw new FormatException($"item {numbers.Count + 1} of `{field}` is not a number from 0 up");
            }
        }
        return numbers;
    }

    public T Choice<T>(string field) where T : struct, Enum
    {
        string name = Take(field, text => text);
        int place = Array.IndexOf(Names<T>.All, name);
        return place >= 0 ? Enum.GetValues<T>()[place] : throw new FormatException($"unknown {Name} {field} `{name}`");
    }

    public void Finish()
    {
        if (fields.Count > 0) throw new FormatException($"unknown field `{fields.Keys.First()}` in `{Name}`");
    }

    T Take<T>(string field, Func<string, T> parse)
    {
        if (!fields.Remove(field, out string text)) throw new FormatException($"`{Name}` lacks the field `{field}`");
        try
        {
            return parse(text);
        }
        catch (Exception error) when (error is FormatException or OverflowException)
        {
            throw new FormatException($"`{field}` cannot be `{text}`");
        }
    }
}

// An enum's members as records spell them: SyncWait is sync_wait.
static class Names<T> where T : struct, Enum
{
    public static readonly string[] All = Array.ConvertAll(Enum.GetNames<T>(), name =>
        string.Concat(name.Select(c => char.IsUpper(c) ? "_" + char.ToLowerInvariant(c) : c.ToString()))[1..]);
}

// One line of output. ../event.rs lists the names and fields.
sealed class FeedRecord
{
    const string Mark = "@harness ";
    // Linux keeps a write of this size to a pipe in one piece, so nothing that the runtime prints can split a record.
    const int AtomicWrite = 4096;

    static readonly Stream output = Console.OpenStandardOutput();
    static readonly byte[] buffer = new byte[AtomicWrite];
    static int buffered;

    readonly StringBuilder line = new(Mark, 128);

    FeedRecord(string name) => line.Append(name);

    public FeedRecord(string name, long time) : this(name) => With("at", time);

    public static void PrintVersion() => new FeedRecord("feed").With("version", Plan.Version).Print();

    // For ../relay.rs, and at once.
    public static void Request(int port, long key, long timeout)
    {
        var request = new FeedRecord("request").With("port", port).With("key", key).With("timeout", timeout);
        request.line.Replace(Mark, "@relay ");
        request.Print();
        Flush();
    }

    public static void Flush()
    {
        lock (buffer)
        {
            output.Write(buffer, 0, buffered);
            buffered = 0;
        }
    }

    public FeedRecord With(string field, long value) => With(field, value.ToString(InvariantCulture));

    public FeedRecord With(string field, string value)
    {
        line.Append(' ').Append(field).Append('=').Append(value);
        return this;
    }

    public void Print()
    {
        string text = line.Append('\n').ToString();
        lock (buffer)
        {
            if (buffered + text.Length > buffer.Length) Flush();
            buffered += Encoding.ASCII.GetBytes(text, 0, text.Length, buffer, buffered);
        }
    }
}
