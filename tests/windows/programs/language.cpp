// C++: exceptions through many frames, streams, threads and the file system.
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <thread>

struct destructor_logger {
    const char *name;
    ~destructor_logger()
    {
        try {
            throw name;
        } catch (const char *text) {
            std::cout << text << ' ';
        }
    }
};

static destructor_logger last{"last"};

[[gnu::noinline]] static double descend(int depth, double value)
{
    destructor_logger guard{"frame"};
    char *buffer = static_cast<char *>(__builtin_alloca(5000 * (depth + 1)));
    asm volatile("" : : "r"(buffer));
    if (depth == 0)
        throw std::runtime_error("bottom");
    return descend(depth - 1, value * 3) + value;
}

static void exceptions(double value)
{
    try {
        try {
            descend(2, value);
        } catch (const std::logic_error &) {
            std::cout << "wrong handler\n";
        } catch (...) {
            destructor_logger guard{"again"};
            std::throw_with_nested(std::out_of_range("outer"));
        }
    } catch (const std::exception &error) {
        std::cout << error.what() << ' ' << value * value << '\n';
    }
    int caught = 0;
    for (int round = 0; round < 1000; round++) {
        try {
            std::map<int, int>().at(round);
        } catch (const std::out_of_range &) {
            caught++;
        }
    }
    std::cout << caught << '\n';
}

static void threads()
{
    thread_local std::string own = "own";
    std::mutex lock;
    std::condition_variable changed;
    int done = 0;
    std::thread worker([&] {
        own += " changed";
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        std::lock_guard guard(lock);
        done = int(own.size());
        changed.notify_one();
    });
    std::unique_lock guard(lock);
    changed.wait(guard, [&] { return done; });
    worker.join();
    try {
        std::async(std::launch::async, [] { return std::stoi("x"); }).get();
    } catch (const std::invalid_argument &) {
        std::cout << own << ' ' << done << " from a thread\n";
    }
}

static void files()
{
    namespace fs = std::filesystem;
    fs::create_directories("tree/branch");
    std::ofstream("tree/branch/leaf.txt") << "one\n" << 2.5 << '\n';
    std::stringstream text;
    text << std::ifstream("tree/branch/leaf.txt").rdbuf();
    for (const auto &entry : fs::recursive_directory_iterator("tree"))
        std::cout << entry.path().generic_string() << ' ';
    std::cout << text.str().size() << ' ' << fs::file_size("tree/branch/leaf.txt") << ' ';
    std::cout << fs::remove_all("tree") << '\n';
}

int main(int count, char **)
{
    exceptions(count + 0.5);
    threads();
    files();
    std::random_device()();
    for (std::string line; std::getline(std::cin, line);)
        std::cout << '[' << line << ']';
    std::cout << std::endl;
}
