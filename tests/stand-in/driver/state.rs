//! What the stand-in knows, and the rules that it holds its caller to.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex};

/// Why a call fails.
pub enum Failure {
    /// A real driver would refuse the call with this code.
    Code(u32),
    /// The caller broke a rule.
    Complaint(&'static str),
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub fn require(condition: bool, complaint: &'static str) -> Outcome {
    if condition { Ok(()) } else { Err(Failure::Complaint(complaint)) }
}

pub enum Resource {
    /// Its handle is the address of its first byte, for the device and the host alike.
    Memory {
        _storage: Vec<u8>,
        len: usize,
        is_pinned: bool,
    },
    /// Its handle is also that of its one function.
    Module {
        entry: String,
        has_block_indices: bool,
    },
    /// Its input, once it has one.
    Link(Option<std::ffi::CString>),
    Stream(Vec<Work>),
    /// Where it was last recorded.
    Event(Option<Place>),
}

/// A place in a stream: after the work of one call, and of all earlier ones.
#[derive(Clone, Copy)]
pub struct Place {
    pub stream: usize,
    pub call: usize,
}

/// A copy or a launch in a stream. It is done as late as a real driver may do it.
pub struct Work {
    /// The number of the call that asked for it.
    call: usize,
    /// The handles of what must live until then.
    pub uses: Vec<usize>,
    pub run: Box<dyn FnOnce(&mut Driver) -> Outcome + Send>,
}

/// What a call needs, and so how it can fail.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The call needs no context.
    Process,
    /// The call needs a bound context that has had no fault.
    Context,
    /// The call releases a resource, and does so even if it reports a failure.
    Release,
}

thread_local! {
    /// The device whose context the thread has bound.
    pub static BOUND: Cell<Option<usize>> = const { Cell::new(None) };
}

pub struct Driver {
    settings: HashMap<String, String>,
    log: File,
    pub calls: usize,
    has_failed: bool,
    pub has_faulted: bool,
    /// For each device, how often its context has been retained.
    pub retains: HashMap<usize, usize>,
    /// The live resources by handle, each with its device.
    resources: BTreeMap<usize, (usize, Resource)>,
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    let variable = |name| std::env::var(name).expect("`StandIn::prepare` sets it");
    let settings = variable("STAND_IN_SETTINGS");
    let settings = settings.split_whitespace().filter_map(|word| word.split_once('='));
    Mutex::new(Driver {
        settings: settings.map(|(key, value)| (key.into(), value.into())).collect(),
        log: File::create(variable("STAND_IN_LOG")).expect("the log can be written"),
        calls: 0,
        has_failed: false,
        has_faulted: false,
        retains: HashMap::new(),
        resources: BTreeMap::new(),
    })
});

/// Records a call, and makes it unless it is to fail.
pub fn call(function: &str, scope: Scope, body: impl FnOnce(&mut Driver) -> Outcome) -> u32 {
    let driver = &mut *DRIVER.lock().expect("a panic ends the process");
    driver.calls += 1;
    let failure = if driver.is("fail", function) || driver.is("fail", &driver.calls.to_string()) {
        let code = driver.number("code", 999) as u32;
        driver.has_failed = true;
        driver.has_faulted |= (700..=719).contains(&code);
        Some(code)
    } else {
        (driver.has_faulted && scope != Scope::Process).then_some(700)
    };
    let outcome = match scope {
        Scope::Process | Scope::Context if failure.is_some() => Ok(()),
        Scope::Context => driver.device().and_then(|_| body(driver)),
        Scope::Process | Scope::Release => body(driver),
    };
    let live = driver.resources.len() + driver.retains.values().sum::<usize>();
    let mut lines = format!("{function} {live}\n");
    let code = match outcome {
        Ok(()) => 0,
        Err(Failure::Code(code)) => code,
        Err(Failure::Complaint(text)) => {
            lines += &format!("complaint call {}, {function}: {text}\n", driver.calls);
            1
        }
    };
    driver.log.write_all(lines.as_bytes()).expect("the log can be written");
    failure.unwrap_or(code)
}

impl Driver {
    pub fn is(&self, key: &str, value: &str) -> bool {
        self.settings.get(key).is_some_and(|setting| setting == value)
    }

    pub fn number(&self, key: &str, default: usize) -> usize {
        self.settings.get(key).map_or(default, |value| value.parse().expect("it is a number"))
    }

    fn device(&self) -> Outcome<usize> {
        let retained = |device: &usize| self.retains.get(device).is_some_and(|&count| count > 0);
        BOUND.get().filter(retained).ok_or(Failure::Complaint("no live context is bound"))
    }

    /// Makes a resource in the bound context, and returns its handle.
    pub fn make(&mut self, resource: Resource) -> Outcome<usize> {
        let handle = self.calls;
        self.resources.insert(handle, (self.device()?, resource));
        Ok(handle)
    }

    /// Makes dirty memory, and returns its address.
    pub fn allocate(&mut self, len: usize, is_pinned: bool) -> Outcome<usize> {
        require(len > 0, "the size is 0")?;
        let mut storage = vec![0xa5; len + 256];
        let address = storage.as_mut_ptr().expose_provenance().next_multiple_of(256);
        self.resources.insert(
            address,
            (self.device()?, Resource::Memory { _storage: storage, len, is_pinned }),
        );
        Ok(address)
    }

    pub fn get(&mut self, handle: usize) -> Outcome<&mut Resource> {
        let bound = self.device()?;
        let (device, resource) =
            self.resources.get_mut(&handle).ok_or(Failure::Complaint("bad handle"))?;
        require(*device == bound, "the wrong context is bound")?;
        Ok(resource)
    }

    /// The handle of the memory that holds some bytes.
    pub fn memory(&mut self, address: usize, bytes: usize) -> Outcome<usize> {
        let start = self.resources.range(..=address).next_back().map_or(0, |(&start, _)| start);
        match self.get(start)? {
            Resource::Memory { len, .. } if address + bytes <= start + *len => Ok(start),
            _ => Err(Failure::Complaint("the bytes are not allocated")),
        }
    }

    /// The handle of the pinned memory that holds an address of the host, if some does.
    pub fn pinned(&mut self, address: usize, bytes: usize) -> Option<usize> {
        let handle = self.memory(address, bytes).ok()?;
        matches!(self.get(handle), Ok(Resource::Memory { is_pinned: true, .. })).then_some(handle)
    }

    pub fn place(&mut self, event: usize) -> Outcome<Place> {
        match self.get(event)? {
            Resource::Event(Some(place)) => Ok(*place),
            _ => Err(Failure::Complaint("it is not an event that was recorded")),
        }
    }

    /// Whether all the work before a place is done, as it is if the stream is gone.
    pub fn is_reached(&mut self, Place { stream, call }: Place) -> bool {
        !self.stream(stream).is_ok_and(|work| work.first().is_some_and(|work| work.call <= call))
    }

    /// Does the first work of a stream that has some.
    pub fn step(&mut self, stream: usize) -> Outcome {
        (self.stream(stream)?.remove(0).run)(self)
    }

    /// Does the work before a place, and no more.
    pub fn reach(&mut self, place: Place) -> Outcome {
        while !self.is_reached(place) {
            self.step(place.stream)?;
        }
        Ok(())
    }

    pub fn stream(&mut self, handle: usize) -> Outcome<&mut Vec<Work>> {
        match self.get(handle)? {
            Resource::Stream(work) => Ok(work),
            _ => Err(Failure::Complaint("it is not a stream")),
        }
    }

    pub fn enqueue(
        &mut self,
        stream: usize,
        uses: Vec<usize>,
        run: impl FnOnce(&mut Self) -> Outcome + Send + 'static,
    ) -> Outcome {
        let call = self.calls;
        self.stream(stream)?.push(Work { call, uses, run: Box::new(run) });
        Ok(())
    }

    pub fn drain(&mut self, stream: usize) -> Outcome {
        std::mem::take(self.stream(stream)?).into_iter().try_for_each(|work| (work.run)(self))
    }

    pub fn release(&mut self, handle: usize) -> Outcome {
        let mut in_use = matches!(self.get(handle)?, Resource::Stream(work) if !work.is_empty());
        self.resources.remove(&handle);
        for (_, resource) in self.resources.values_mut() {
            if let Resource::Stream(work) = resource {
                in_use |= work.extract_if(.., |work| work.uses.contains(&handle)).count() > 0;
            }
        }
        // After a failure, a caller may have no way to wait.
        require(!in_use || self.has_failed || self.has_faulted, "a stream has not done with it")
    }
}
