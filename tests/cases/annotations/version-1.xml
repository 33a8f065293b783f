<?xml version="1.0" encoding="UTF-8"?>
<annotations version="1" directory="/home/user/stencil">
  <host name="epyc-7763" description="AMD EPYC 7763 (Milan), one socket" flops-per-second="1254400000000" bytes-per-second="165000000000"/>
  <device name="h100" description="NVIDIA H100 SXM5, 80 GB" flops-per-second="33450000000000" bytes-per-second="3015000000000"/>
  <size name="n" value="4096" origin="default"/>
  <size name="steps" value="100" origin="default"/>
  <plan advice="offload" baseline="one-core" cores="1" origin="predicted" host-seconds="1.49698763" planned-seconds="0.378074238" kernel-seconds="0.00939463934" transfer-seconds="0.008418608" startup-seconds="0.3" speedup="3.95950709" speedup-low="2.04642381" speedup-high="6.97199772" all-cores-speedup="4.99136582" summary="Offload 1 loop to h100: the program would run 2.0x to 7.0x as fast, most likely 4.0x.">
    <break-even size="n" value="1900" present="4096" summary="It breaks even at about n = 1,900 (now 4,096).">
      <point size="104.874523" speedup="0.00326288941"/>
      <point size="165.817835" speedup="0.00815547116"/>
      <point size="262.17573" speedup="0.0203765519"/>
      <point size="414.527865" speedup="0.0508628059"/>
      <point size="655.412882" speedup="0.126661277"/>
      <point size="1036.27785" speedup="0.313578885"/>
      <point size="1638.4661" speedup="0.765328168"/>
      <point size="2590.59012" speedup="1.80599091"/>
      <point size="4096" speedup="3.95950709"/>
      <point size="6476.21401" speedup="7.57014236"/>
      <point size="10239.5869" speedup="11.9167911"/>
      <point size="16189.8818" speedup="15.4698633"/>
      <point size="25597.9345" speedup="17.5649087"/>
      <point size="40473.0717" speedup="18.5712382"/>
      <point size="63992.2544" speedup="19.0071793"/>
      <point size="101178.597" speedup="19.1877236"/>
      <point size="159974.182" speedup="19.2612956"/>
    </break-even>
    <data-region file="stencil.c" function="main" line="21" end-line="26" around="0fd2348415da3ddf" entries="1" bytes-in="268435456" bytes-out="134217728" seconds="0.008418608">
      <map array="a" direction="tofrom" bytes="134217728"/>
      <map array="b" direction="to" bytes="134217728"/>
    </data-region>
    <step kind="offload" file="stencil.c" line="5" column="5" saving-seconds="1.41891339" speedup="3.95950709">Offload `for i` in step.</step>
    <step kind="data-region" file="stencil.c" line="21" column="5" saving-seconds="0.552548859">Data region: keep a and b on the device across all 100 iterations of this `for t`. That copies 268 MB in and 134 MB out, in 8.4 ms; copying at each launch would take 561 ms.</step>
  </plan>
  <file path="stencil.c" sha256="db6ef5764ff1586064a85f23dfdb846ccd767f042b05c6e616282b0b205ea2a1">
    <loop id="a96fc50522617166" function="step" name="for i" line="5" column="5" end-line="8" rank="1" fingerprint="04e2861f6d6f89da">
      <parallelism verdict="conditional">
        <assumption kind="no-overlap" status="unchecked">next and grid do not overlap</assumption>
      </parallelism>
      <quantity name="iterations" formula="n-2" value="4094" origin="assumed"/>
      <quantity name="flops" formula="4*(n-2)^2" value="67043344" origin="assumed"/>
      <quantity name="footprint" formula="16*n^2-32*n" value="268304384" origin="assumed"/>
      <quantity name="bytes-in" formula="8*n^2-32" value="134217696" origin="assumed"/>
      <quantity name="bytes-out" formula="8*n^2-32*n+32" value="134086688" origin="assumed"/>
      <quantity name="intensity" formula="flops/memory traffic" value="0.166666667" origin="assumed"/>
      <size name="n" value="4096" origin="default"/>
      <array name="grid" footprint="134217696" bytes-in="134217696" bytes-out="0"/>
      <array name="next" footprint="134086688" bytes-in="0" bytes-out="134086688"/>
      <traffic level="L2" bytes-per-iteration="40" method="layer-conditions">blocking `for j` at line 6 to 1024 iterations would restore the reuse</traffic>
      <traffic level="L3" bytes-per-iteration="24" method="layer-conditions"/>
      <traffic level="memory" bytes-per-iteration="24" method="layer-conditions"/>
      <prediction host="epyc-7763" seconds="0.0143672664" bound="memory" cores="1" roofline-seconds="0.0143672664" ecm-seconds="0.0143672664" saturation-cores="6"/>
      <projection device="h100" speedup="152.930473" bound="device-memory" seconds="9.39463934e-05" transfer-seconds="0.00560967467" speedup-alone="2.51897281" parallel-iterations="16760836" mapping="collapse `for i`, `for j`"/>
      <advice action="offload" entries="100" host-seconds="1.43672664" origin="predicted" share="0.959745164" device-seconds="0.00939463934" saving-seconds="1.41891339">Its kernel is bound by device memory. Collapse 2 loops. Assumes that next and grid do not overlap.</advice>
    </loop>
    <loop id="5c79b8129a91de3d" parent="a96fc50522617166" function="step" name="for j" line="6" column="9" end-line="8" fingerprint="f587cbae31972ba6">
      <parallelism verdict="conditional">
        <assumption kind="no-overlap" status="unchecked">next and grid do not overlap</assumption>
      </parallelism>
      <quantity name="iterations" formula="n-2" value="4094" origin="assumed"/>
      <quantity name="flops" formula="4*(n-2)" value="16376" origin="assumed"/>
      <quantity name="footprint" formula="32*n-48" value="131024" origin="assumed"/>
      <quantity name="bytes-in" formula="24*n-32" value="98272" origin="assumed"/>
      <quantity name="bytes-out" formula="8*n-16" value="32752" origin="assumed"/>
      <quantity name="intensity" formula="flops/memory traffic" value="0.1" origin="assumed"/>
      <size name="n" value="4096" origin="default"/>
      <array name="grid" footprint="98272" bytes-in="98272" bytes-out="0"/>
      <array name="next" footprint="32752" bytes-in="0" bytes-out="32752"/>
      <traffic level="L2" bytes-per-iteration="40" method="layer-conditions"/>
      <traffic level="L3" bytes-per-iteration="0" method="layer-conditions"/>
      <traffic level="memory" bytes-per-iteration="0" method="layer-conditions"/>
      <prediction host="epyc-7763" seconds="2.08877551e-06" bound="L2" cores="1" roofline-seconds="2.08877551e-06" ecm-seconds="2.08877551e-06"/>
      <projection device="h100" speedup="0.39685031" bound="launch" seconds="5.26338384e-06" transfer-seconds="2.27296667e-05" speedup-alone="0.0746176452" parallel-iterations="4094" mapping="map `for j`"/>
      <advice action="inside" entries="409400" host-seconds="1.43668615" origin="predicted" share="0.959718116">Runs inside the kernel at stencil.c:5.</advice>
    </loop>
    <loop id="0fc8028415d19464" function="main" name="for k" line="17" column="5" end-line="20" fingerprint="79a53b26cbb45bd6">
      <parallelism verdict="serial">
        <blocker code="carried-scalar" line="18" proved="true">seed carries a value from one iteration to the next<site file="stencil.c" line="18" column="9">writes seed</site><site file="stencil.c" line="18" column="16">reads seed</site></blocker>
      </parallelism>
      <quantity name="iterations" formula="n^2" value="16777216" origin="assumed"/>
      <quantity name="flops" formula="0" value="0" origin="exact"/>
      <quantity name="footprint" formula="16*n^2" value="268435456" origin="assumed"/>
      <quantity name="bytes-in" formula="0" value="0" origin="exact"/>
      <quantity name="bytes-out" formula="16*n^2" value="268435456" origin="assumed"/>
      <quantity name="intensity" formula="flops/memory traffic" value="0" origin="assumed"/>
      <size name="n" value="4096" origin="default"/>
      <array name="b" footprint="134217728" bytes-in="0" bytes-out="134217728"/>
      <array name="a" footprint="134217728" bytes-in="0" bytes-out="134217728"/>
      <traffic level="L2" bytes-per-iteration="32" method="layer-conditions"/>
      <traffic level="L3" bytes-per-iteration="32" method="layer-conditions"/>
      <traffic level="memory" bytes-per-iteration="32" method="layer-conditions"/>
      <prediction host="epyc-7763" seconds="0.0191739611" bound="memory" cores="1" roofline-seconds="0.0191739611" ecm-seconds="0.0191739611" saturation-cores="6"/>
      <advice action="stay" entries="1" host-seconds="0.0191739611" origin="predicted" share="0.0128083631">Blocked: seed carries a value from one iteration to the next (line 18).</advice>
    </loop>
    <loop id="0fd2348415da3ddf" function="main" name="for t" line="21" column="5" end-line="26" fingerprint="6bf147a7725c1874">
      <parallelism verdict="serial">
        <blocker code="carried-scalar" line="24" proved="true">a carries a value from one iteration to the next<site file="stencil.c" line="24" column="9">writes a</site><site file="stencil.c" line="22" column="17">reads a</site></blocker>
        <blocker code="carried-scalar" line="25" proved="true">b carries a value from one iteration to the next<site file="stencil.c" line="25" column="9">writes b</site><site file="stencil.c" line="22" column="20">reads b</site></blocker>
        <blocker code="lost-pointer" line="7">it is not known where b points, and the loop writes there<site file="stencil.c" line="7" column="13" chain="through step (stencil.c:22)">writes b[n*i + j]</site></blocker>
      </parallelism>
      <quantity name="iterations" formula="steps" value="100" origin="assumed"/>
      <quantity name="flops" formula="4*(n-2)^2*steps" value="6704334400" origin="assumed"/>
      <quantity name="footprint" formula="16*n^2-32*n" value="268304384" origin="assumed"/>
      <quantity name="bytes-in" formula="8*n^2-32" value="134217696" origin="assumed"/>
      <quantity name="bytes-out" formula="8*n^2-32*n+32" value="134086688" origin="assumed"/>
      <quantity name="intensity" formula="flops/memory traffic" value="0.166666667" origin="assumed"/>
      <size name="steps" value="100" origin="default"/>
      <size name="n" value="4096" origin="default"/>
      <array name="a" footprint="134217696" bytes-in="134217696" bytes-out="0"/>
      <array name="b" footprint="134086688" bytes-in="0" bytes-out="134086688"/>
      <traffic level="L2" bytes-per-iteration="40" method="layer-conditions">blocking `for j` at line 6 to 1024 iterations would restore the reuse</traffic>
      <traffic level="L3" bytes-per-iteration="24" method="layer-conditions"/>
      <traffic level="memory" bytes-per-iteration="24" method="layer-conditions"/>
      <prediction host="epyc-7763" seconds="1.43672665" bound="memory" cores="1" roofline-seconds="1.43672665" ecm-seconds="1.43672665" saturation-cores="6"/>
      <advice action="data-region" entries="1" host-seconds="1.43672666" origin="predicted" share="0.959745183">Stays on the host and launches the kernels: the place for the data region.</advice>
    </loop>
    <loop id="0fcece8415d75ab6" function="main" name="for k" line="28" column="5" end-line="29" fingerprint="146b23de4a38a90e">
      <parallelism verdict="serial">
        <blocker code="carried-scalar" line="29" proved="true">smooth carries a value from one iteration to the next<site file="stencil.c" line="29" column="9">writes smooth</site><site file="stencil.c" line="29" column="24">reads smooth</site></blocker>
      </parallelism>
      <quantity name="iterations" formula="n^2" value="16777216" origin="assumed"/>
      <quantity name="flops" formula="2*n^2" value="33554432" origin="assumed"/>
      <quantity name="footprint" formula="8*n^2" value="134217728" origin="assumed"/>
      <quantity name="bytes-in" formula="8*n^2" value="134217728" origin="assumed"/>
      <quantity name="bytes-out" formula="0" value="0" origin="exact"/>
      <quantity name="intensity" formula="flops/memory traffic" value="0.25" origin="assumed"/>
      <size name="n" value="4096" origin="default"/>
      <array name="a" footprint="134217728" bytes-in="134217728" bytes-out="0"/>
      <traffic level="L2" bytes-per-iteration="8" method="layer-conditions"/>
      <traffic level="L3" bytes-per-iteration="8" method="layer-conditions"/>
      <traffic level="memory" bytes-per-iteration="8" method="layer-conditions"/>
      <prediction host="epyc-7763" seconds="0.0410870008" bound="latency" cores="1" roofline-seconds="0.00684784327" ecm-seconds="0.0410870008" saturation-cores="51"/>
      <advice action="stay" entries="1" host-seconds="0.0410870008" origin="predicted" share="0.0274464532">Blocked: smooth carries a value from one iteration to the next (line 29).</advice>
    </loop>
  </file>
</annotations>
