//! All that is known of a SavedModel before any of its variables is read. Loading goes on from
//! here, and inspecting stops here.

use std::cell::RefCell;
use std::sync::Arc;

use tare_core::{Account, Code, Kind, Result};
use tare_graph::{Cancel, Graph, NodeId, Port, Variable, Weight};
use tare_import::checkpoint::{Checkpoint, Stored};
use tare_import::files::Directory;
use tare_import::saved_model::{Asset, MetaGraph, Signature};
use tare_import::{Constants, ImportOptions, import_graph_def};
use tare_runtime::{Request, Restoration, Session, SharedGraph, Survey};

use super::SignaturePorts;
use super::slots::Keys;
use crate::registry;

const CHECKPOINT: &str = "variables/variables";

pub struct Outline {
    pub directory: Directory,
    /// Its `graph_def` is empty, since the session has the graph.
    pub meta_graph: MetaGraph,
    /// Its variables know their shapes, and where their values lie.
    pub session: Session,
    pub signatures: Vec<SurveyedSignature>,
    /// The tensors that take the paths of assets, and the assets.
    pub assets: Vec<(Port, Asset)>,
    pub initializers: Vec<NodeId>,
    /// The checkpoint's tensors that the model restores, in the order in which they are stored.
    pub stored: Vec<(Arc<Stored>, Arc<Weight>)>,
    pub(crate) restoration: Option<Restoration>,
    pub(crate) is_random_access: bool,
}

pub struct SurveyedSignature {
    pub signature: Signature,
    /// What it needs. A signature that is faulty fails only when it is called, as in TensorFlow.
    pub survey: Result<(SignaturePorts, Survey)>,
}

impl SurveyedSignature {
    /// Fails only for want of memory.
    pub(super) fn of(signature: Signature, session: &Session) -> Result<Self> {
        let ports = SignaturePorts::of(&signature, &session.graph().read());
        match ports.and_then(|ports| Ok((ports.clone(), session.survey(ports.request())?))) {
            Err(error) if error.code() == Code::ResourceExhausted => Err(error),
            survey => Ok(Self { signature, survey }),
        }
    }

    /// Plans a serving signature, and reads the variables that it reaches.
    pub(super) fn prepare(&self, session: &Session, cancel: &Cancel) -> Result<()> {
        let Some((ports, survey)) = self.if_serving() else { return Ok(()) };
        // Planning reads and packs one weight at a time, which keeps the peak low.
        match session.prepare(ports.request(), cancel) {
            Err(error) if matches!(error.code(), Code::ResourceExhausted | Code::DataLoss) => {
                Err(error)
            }
            Err(error) if cancel.is_stopped() => Err(error),
            _ => survey.variables().filter_map(Variable::weight).try_for_each(|at| at.load()),
        }
    }

    pub fn if_serving(&self) -> Option<&(SignaturePorts, Survey)> {
        let is_default = self.signature.key == Signature::DEFAULT_KEY;
        self.survey.as_ref().ok().filter(|(_, survey)| is_default || !survey.writes_variable)
    }
}

impl Outline {
    pub fn read(
        directory: Directory,
        mut meta_graph: MetaGraph,
        constants: Constants,
        account: &Account,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut graph = Graph::new(account);
        let graph_def = std::mem::take(&mut meta_graph.graph_def);
        let options = ImportOptions {
            op_signatures: meta_graph.op_signatures(),
            only_called_functions: true,
            constants,
            prefix: "",
        };
        import_graph_def(&mut graph, registry(), &graph_def, options)
            .map_err(|error| error.within(directory.name_of("saved_model.pb")))?;
        drop(graph_def);

        let assets = meta_graph.assets(&account.purse(Kind::Graph))?.into_iter();
        let assets = assets.map(|asset| Ok((graph.port(&asset.tensor)?, asset)));
        let mut assets = assets.collect::<Result<Vec<_>>>()?;
        assets.sort_by_key(|(port, _)| *port);
        assets.dedup_by_key(|(port, _)| *port);
        let initializers =
            meta_graph.initializers().into_iter().map(|name| Ok(graph.port(name)?.node));
        let mut outline = Self {
            initializers: initializers.collect::<Result<_>>()?,
            session: Session::new(SharedGraph::new(graph), account.clone()),
            directory,
            meta_graph,
            assets,
            signatures: Vec::new(),
            stored: Vec::new(),
            restoration: None,
            is_random_access: true,
        };
        let keys = outline.link_variables()?;
        for signature in outline.meta_graph.signatures() {
            cancel.check()?;
            outline.signatures.push(SurveyedSignature::of(signature, &outline.session)?);
        }
        outline.mark_slots(&keys)?;
        Ok(outline)
    }

    /// The tensors that take the paths of assets.
    pub fn asset_ports(&self) -> Vec<Port> {
        self.assets.iter().map(|(port, _)| *port).collect()
    }

    /// Gives each variable a value that is read when it is first needed.
    fn link_variables(&mut self) -> Result<Keys> {
        let Some((restorer, path)) = self.meta_graph.restorer() else { return Ok(Keys::new()) };
        // Some models have a saver but nothing to save.
        if !self.has_checkpoint()? {
            return Ok(Keys::new());
        }
        let account = self.session.account();
        let checkpoint =
            Checkpoint::open(&self.directory, CHECKPOINT, &account.purse(Kind::Graph))?;
        let graph = self.session.graph().read();
        let (restorer, path) = (graph.port(restorer)?.node, graph.port(path)?);
        drop(graph);
        let feeds = [self.asset_ports(), vec![path]].concat();
        let (weights, all) = (account.purse(Kind::Weights), RefCell::new(Vec::new()));
        let keys = RefCell::new(Keys::new());
        let request = Request { feeds: &feeds, fetches: &[], targets: &[restorer] };
        let restoration = self.session.plan_restore(request, &|key, part, dtype| {
            let stored = Arc::new(checkpoint.find(key, part, dtype)?);
            let (shape, source) = (stored.shape(), stored.clone());
            let weight =
                Weight::deferred(dtype, shape, &weights, Box::new(move |to| source.read(to)));
            keys.borrow_mut().insert(Arc::as_ptr(&weight), String::from_utf8_lossy(key).into());
            all.borrow_mut().push((stored, weight.clone()));
            Ok(weight)
        })?;
        restoration.assign_variables()?;
        self.stored = all.into_inner();
        self.stored.sort_by_key(|(stored, _)| stored.position());
        (self.restoration, self.is_random_access) =
            (Some(restoration), checkpoint.is_random_access());
        Ok(keys.into_inner())
    }

    pub(super) fn has_checkpoint(&self) -> Result<bool> {
        Ok(self
            .directory
            .child("variables")
            .list()?
            .iter()
            .any(|name| name.starts_with("variables.")))
    }

    pub(super) fn checkpoint_path(&self) -> String {
        self.directory.name_of(CHECKPOINT)
    }
}
