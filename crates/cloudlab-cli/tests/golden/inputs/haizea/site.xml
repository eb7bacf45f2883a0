<site><resource-types names="CPU Memory"/><nodes>
<node-set numnodes="2"><res type="CPU" amount="200"/><res type="Memory" amount="2048"/></node-set>
<node-set numnodes="2"><res type="CPU" amount="100"/><res type="Memory" amount="1024"/></node-set>
</nodes></site>
